import type { DescriptionName } from '@berth/descriptions';
import { Argument, type Command } from 'commander';
import { write } from '../display/terminal';
import { examples } from '../help';

const names: DescriptionName[] = ['openapi', 'asyncapi', 'apply'];

export function addSchema(program: Command): void {
  program
    .command('schema')
    .summary('print the OpenAPI or AsyncAPI document, or the JSON Schema for apply')
    .description(
      'Print, as JSON, the description of the HTTP API (openapi), of the messages on NATS (asyncapi) or of the ' +
        'files for `berth apply` (apply). It needs no cluster.',
    )
    .addArgument(new Argument('<name>', 'which one').choices(names))
    .option('--json', 'changes nothing: the output is always JSON')
    .addHelpText('after', examples('berth schema apply > berth.schema.json'))
    .action(async (name: DescriptionName) => {
      const { descriptions } = await import('@berth/descriptions');
      await write(process.stdout, `${JSON.stringify(descriptions[name](), undefined, 2)}\n`);
    });
}
