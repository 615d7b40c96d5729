import { jest } from '@jest/globals';
import { MetricsService } from './metrics.service.js';

it('drops the series of a job that is gone, and keeps those of one that is idle', async () => {
  const clock = jest.spyOn(performance, 'now').mockReturnValue(0);
  const metrics = new MetricsService();
  const count = metrics.jobCounter('things_total', 'Things.');
  count({ job: 'idle' }, 2);
  count({ job: 'gone' }, 1);
  expect(await metrics.scrape()).toContain('cosmos_ingest_things_total{job="gone"} 1');
  clock.mockReturnValue(16 * 60_000);
  count({ job: 'idle' }, 0);
  const text = await metrics.scrape();
  clock.mockRestore();
  expect(text).toContain('cosmos_ingest_things_total{job="idle"} 2');
  expect(text).not.toContain('gone');
});
