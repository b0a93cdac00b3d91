import { describeSize, describeSized, limits, type ProfileView } from '@berth/contracts';
import type { ReactNode } from 'react';
import { useAnswer } from '../../api/live';
import { Badge } from '../../parts/badge';
import { Card, Empty } from '../../parts/card';
import { Heading } from '../../parts/heading';
import { ProfileLink } from '../../parts/links';
import { Loaded } from '../../parts/loaded';
import { Table, type Column } from '../../parts/table';

const EXAMPLE = 'kind: profile\nname: build\nmemory: 4Gi\ncpu: 2';

const columns: Column<ProfileView>[] = [
  { name: 'Profile', cell: ({ id }) => <ProfileLink id={id} /> },
  { name: 'Sizing', cell: ({ status }) => <Badge status={status} /> },
  { name: 'Size', cell: describeSize },
  { name: 'Advice', cell: ({ advice }) => advice && describeSize(advice) },
  {
    name: 'Why',
    kind: 'prose',
    cell: ({ advice, sized, lastChange, status }) =>
      advice?.reason.message ??
      (sized ? `Each job is sized by itself: ${describeSized(sized, status === 'auto')}.` : lastChange?.reason.message),
  },
];

export function ProfilesPage(): ReactNode {
  return (
    <>
      <Heading title="Profiles" about="The sizes that workloads share, which Berth tunes from their runs." />
      <Card>
        <Loaded reading={useAnswer('/v1/profiles', { query: { limit: limits.pageItems } })}>
          {({ items }) =>
            items.length > 0 ? (
              <Table label="Profiles" columns={columns} rows={items} keyOf={({ id }) => id} pageRows={50} />
            ) : (
              <Empty title="There is no profile yet" command={EXAMPLE}>
                Give a document like this to <code>berth apply -f</code>, and name it in a job, a service or{' '}
                <code>berth measure --profile</code>.
              </Empty>
            )
          }
        </Loaded>
      </Card>
    </>
  );
}
