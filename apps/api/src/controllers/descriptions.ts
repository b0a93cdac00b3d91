import type { DescriptionName } from '@berth/descriptions';
import { Controller, Get, Header } from '@nestjs/common';

const AsJson = Header('content-type', 'application/json; charset=utf-8');

/** The generated documents. Most processes are never asked for one, so each is made on its first request. */
@Controller()
export class DescriptionsController {
  private readonly texts: Partial<Record<DescriptionName, string>> = {};

  @Get('/openapi.json')
  @AsJson
  openApi(): Promise<string> {
    return this.text('openapi');
  }

  @Get('/asyncapi.json')
  @AsJson
  asyncApi(): Promise<string> {
    return this.text('asyncapi');
  }

  @Get('/apply.schema.json')
  @AsJson
  applySchema(): Promise<string> {
    return this.text('apply');
  }

  private async text(name: DescriptionName): Promise<string> {
    const { descriptions } = await import('@berth/descriptions');
    return (this.texts[name] ??= JSON.stringify(descriptions[name]()));
  }
}
