export { planImport, type Plan, type PlanRequest } from './planner.js';
