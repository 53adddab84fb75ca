import { useQuery } from '@tanstack/react-query'
import { Plus } from 'lucide-react'
import { Path } from '../extensions/parts'
import { baseName } from '../i18n/format'
import { Button } from '../ui/Button'
import { useCommands } from '../ui/commands'
import { Card, QueryCard, Section } from '../ui/Section'
import { serversQuery, type Server } from './queries'
import { openServerDialog } from './ServerDialog'
import { ServerRow } from './ServerRow'
import { t } from './strings'

export function Servers({ workspace }: { workspace: string }) {
  const servers = useQuery(serversQuery(workspace))
  const declared = servers.data?.filter(({ source }) => source === 'workspace') ?? []
  const add = () => openServerDialog(workspace)
  useCommands([{ label: t('addTitle'), icon: Plus, run: add }], 1)
  const row = (server: Server) => <ServerRow key={server.name} workspace={workspace} server={server} />
  return (
    <Section
      title={t('servers')}
      hint={t('serversHint')}
      action={
        <Button icon={Plus} onClick={add}>
          {t('addServer')}
        </Button>
      }
    >
      <QueryCard
        query={servers}
        only={({ source }) => source === 'user'}
        empty={t(declared.length > 0 ? 'noOwnServers' : 'noServers')}
      >
        {row}
      </QueryCard>
      {declared.length > 0 && (
        <div>
          <h3 className="settings-subheading">
            {t('declaredBy', { name: baseName(workspace) })} <Path path=".mcp.json" />
          </h3>
          <Card>{declared.map(row)}</Card>
        </div>
      )}
    </Section>
  )
}
