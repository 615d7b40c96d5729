import {
  All,
  Controller,
  Get,
  HttpCode,
  HttpStatus,
  MethodNotAllowedException,
  NotFoundException,
  Post,
  Query,
  UseFilters,
  UseGuards,
  type PipeTransform,
} from '@nestjs/common';
import type { FileRow, JobDetail, JobRow, Page, Reading, RejectRow, Series } from './api.js';
import { DashboardFilter } from './dashboard.filter.js';
import { DashboardGuard } from './dashboard.guard.js';
import type { JobWatch } from './job-watch.js';
import { fileRow, jobRow, pageOf } from './rows.js';
import { Watches } from './watches.js';

const JOBS_PER_PAGE = 25;
const FILES_PER_PAGE = 20;
const PROBLEMS_PER_PAGE = 10;

interface ApiQuery extends Partial<
  Record<'database' | 'job' | 'span' | 'state' | 'search' | 'file', string>
> {
  from: number;
}

/** Of a parameter that is given twice, the first counts. */
const API_QUERY: PipeTransform<Record<string, string | string[]>, ApiQuery> = {
  transform(query) {
    const first = Object.fromEntries(Object.entries(query).map(([name, value]) => [name, [value].flat()[0]]));
    return { ...first, from: Number.parseInt(first.from) || 0 };
  },
};

async function mapped<T, U>(reading: Promise<Reading<T>>, map: (value: T) => U): Promise<Reading<U>> {
  const { value, ...freshness } = await reading;
  return { value: map(value), ...freshness };
}

@Controller('api')
@UseGuards(DashboardGuard)
@UseFilters(DashboardFilter)
export class ApiController {
  constructor(private readonly watches: Watches) {}

  @Get('jobs')
  jobs(@Query(API_QUERY) { from }: ApiQuery): Promise<Reading<Page<JobRow>>> {
    return mapped(this.watches.jobs(), (jobs) => pageOf(jobs, from, JOBS_PER_PAGE, jobRow));
  }

  @Get('job')
  async job(@Query(API_QUERY) query: ApiQuery): Promise<Reading<JobDetail & Series>> {
    const watch = await this.find(query);
    return mapped(watch.snapshot(), ({ detail }) => ({
      ...detail,
      ...watch.history.series(query.span === 'all' ? 'all' : 'recent'),
    }));
  }

  @Get('files')
  files(@Query(API_QUERY) query: ApiQuery): Promise<Reading<Page<FileRow>>> {
    return this.pageOfFiles(query, FILES_PER_PAGE);
  }

  @Get('failed')
  failed(@Query(API_QUERY) query: ApiQuery): Promise<Reading<Page<FileRow>>> {
    return this.pageOfFiles({ ...query, state: 'failed', search: undefined }, PROBLEMS_PER_PAGE);
  }

  @Get('rejects')
  async rejects(@Query(API_QUERY) query: ApiQuery): Promise<Reading<Page<RejectRow>>> {
    const watch = await this.find(query);
    return mapped(watch.rejects(), (rows) => pageOf(rows, query.from, PROBLEMS_PER_PAGE, (row) => row));
  }

  @Post('retry')
  @HttpCode(HttpStatus.OK)
  async retry(@Query(API_QUERY) query: ApiQuery): Promise<{ retried: number }> {
    return { retried: await (await this.find(query)).retry(query.file) };
  }

  @All('retry')
  notPosted(): never {
    throw new MethodNotAllowedException('Use POST.');
  }

  @Get('*route')
  unknownRoute(): never {
    throw new NotFoundException('Not found.');
  }

  @All('*route')
  wrongMethod(): never {
    throw new MethodNotAllowedException('Use GET.');
  }

  private find({ database = '', job = '' }: ApiQuery): Promise<JobWatch> {
    if (!/^\w{1,64}$/.test(job)) throw new NotFoundException('There is no such job.');
    return this.watches.find(database, job);
  }

  private async pageOfFiles(query: ApiQuery, size: number): Promise<Reading<Page<FileRow>>> {
    const { state, from } = query;
    const search = query.search?.toLowerCase();
    return mapped((await this.find(query)).snapshot(), ({ files }) => {
      const found = files.filter(
        (view) =>
          (!state || view.state === state) && (!search || view.file.name.toLowerCase().includes(search)),
      );
      return pageOf(found, from, size, fileRow);
    });
  }
}
