export type { Plan, PlanRequest } from './plan.js';
export { planImport } from './planner.js';
