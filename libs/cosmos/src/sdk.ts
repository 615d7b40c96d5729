import { createRequire } from 'node:module';

/* The SDK's values. Its CommonJS build, of nearly 400 files, loads faster than its ES modules. */

const require = createRequire(import.meta.url);

export const {
  CosmosClient,
  HTTPMethod,
  PriorityLevel,
  ResourceType,
  setAuthorizationTokenHeaderUsingMasterKey,
} = require('@azure/cosmos') as typeof import('@azure/cosmos');

export const { createHttpHeaders } =
  require('@azure/core-rest-pipeline') as typeof import('@azure/core-rest-pipeline');
