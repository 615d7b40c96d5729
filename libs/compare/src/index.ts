export type { FileProblem } from './job-source.js';
export type { Finding, VerifyReport } from './verify/report.js';
export { verifyJob, type VerifyOptions } from './verify/verify-job.js';
