import { Controller, Get, NotFoundException, Req, Res, UseFilters, UseGuards } from '@nestjs/common';
import type { Request, Response } from 'express';
import { loadAssets, type Asset } from './assets.js';
import { DashboardFilter } from './dashboard.filter.js';
import { DashboardGuard, HoldsNoData } from './dashboard.guard.js';

/** The page's files. They are served without the token, which the page then asks for. */
@Controller()
@HoldsNoData()
@UseGuards(DashboardGuard)
@UseFilters(DashboardFilter)
export class PageController {
  private assets?: Map<string, Asset>;

  @Get('{*path}')
  async file(@Req() request: Request, @Res() response: Response): Promise<void> {
    const asset = (this.assets ??= await loadAssets()).get(request.path);
    if (!asset) throw new NotFoundException('Not found.');
    response.type(`${asset.type}; charset=utf-8`).send(asset.body);
  }
}
