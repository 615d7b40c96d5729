export { AmbiguousFileError } from './ambiguous-file-error.js';
export { checkFields } from './check-fields.js';
export { readRowGroups } from './parquet/row-groups.js';
export { isSplittable, readRecords } from './reader.js';
export { isNamedParquet } from './registry.js';
