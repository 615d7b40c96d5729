/* Apart from the library's main entry, so that commands which run no application do not load Nest. */
export * from './application.js';
export { PLATFORM_OPTIONS, type PlatformOptions } from './platform.options.js';
export { PlatformService } from './platform.service.js';
