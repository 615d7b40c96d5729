export type { FileProblem, Finding, VerifyReport } from './verify/report.js';
export { verifyJob, type VerifyOptions } from './verify/verify-job.js';
