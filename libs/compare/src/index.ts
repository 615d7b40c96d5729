export type { FileProblem } from './job-source.js';
export { Corrections, type Correction } from './order/apply.js';
export { compare } from './order/compare.js';
export { idHash, packHashes } from './order/id-hash.js';
export { prepare, type Plan } from './order/plan.js';
export { search } from './order/search.js';
export type { StepContext, StepProgress } from './order/step-context.js';
export type { Finding, VerifyReport } from './verify/report.js';
export { verifyJob, type VerifyOptions } from './verify/verify-job.js';
