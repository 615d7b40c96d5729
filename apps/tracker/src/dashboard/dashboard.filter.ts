import { Catch, HttpException, HttpStatus, type ArgumentsHost, type ExceptionFilter } from '@nestjs/common';
import type { Response } from 'express';
import { Logger, messageOf } from '#runtime';

/** Answers every error as `{ error }`, which is what the page shows. */
@Catch()
export class DashboardFilter implements ExceptionFilter {
  constructor(private readonly logger: Logger) {}

  catch(error: unknown, host: ArgumentsHost): void {
    const response = host.switchToHttp().getResponse<Response>();
    const expected = error instanceof HttpException;
    const status: HttpStatus = expected ? error.getStatus() : HttpStatus.INTERNAL_SERVER_ERROR;
    if (!expected) this.logger.warn(`The dashboard could not answer: ${messageOf(error)}`);
    if (status === HttpStatus.UNAUTHORIZED) response.set('www-authenticate', 'Bearer');
    response.status(status).json({ error: messageOf(error) });
  }
}
