export { checkFields } from './check-fields.js';
export { isNamedParquet } from './format.js';
export { readRowGroups } from './parquet/row-groups.js';
export { isSplittable, readRecords } from './reader.js';
