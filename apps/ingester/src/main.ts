import { bootstrap } from '#platform/process';
import { runIngester } from './ingester.application.js';

await bootstrap('ingester', runIngester);
