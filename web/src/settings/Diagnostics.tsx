import { useQuery } from '@tanstack/react-query'
import { CircleCheck, RefreshCw, TriangleAlert } from 'lucide-react'
import { all, api } from '../api/client'
import { stateQuery } from '../api/resources'
import type { Schemas } from '../api/types'
import { say } from '../i18n/messages'
import { Button, CopyButton } from '../ui/Button'
import { Card, Loaded, Section } from '../ui/Section'
import { t } from './strings'

export function Diagnostics() {
  const findings = useQuery({
    queryKey: ['findings'],
    queryFn: () => all((query) => api.GET('/api/v1/doctor/findings', { params: { query } })),
    refetchOnWindowFocus: false,
    staleTime: 0,
  })
  const version = useQuery(stateQuery).data?.version
  const again = (
    <Button icon={RefreshCw} busy={findings.isRefetching} onClick={() => void findings.refetch()}>
      {t('checkAgain')}
    </Button>
  )
  return (
    <Section title={t('machine')} hint={t('machineHint')} action={again}>
      <Loaded query={findings}>
        {(items) => (
          <Card>
            {items.map((finding, index) => (
              <Finding key={index} finding={finding} />
            ))}
          </Card>
        )}
      </Loaded>
      {version && <p className="small muted">{t('version', { version })}</p>}
    </Section>
  )
}

function Finding({ finding }: { finding: Schemas['Finding'] }) {
  const { name, ok, fix } = finding
  const named = `finding.${name}`
  const Icon = ok ? CircleCheck : TriangleAlert
  return (
    <li className="finding" data-tone={ok ? 'success' : 'warning'}>
      <Icon role="img" aria-label={t(ok ? 'works' : 'doesNotWork')} />
      <div className="grow">
        <p className="finding-name">{t.has(named) ? t(named) : say(finding.name_msg)}</p>
        <p className="small muted">{say(finding.detail_msg)}</p>
        {fix && (
          <div className="finding-fix">
            <p className="grow small">
              <span className="muted">{t('toFix')}</span> <code>{say(finding.fix_msg)}</code>
            </p>
            <CopyButton text={fix} />
          </div>
        )}
      </div>
    </li>
  )
}
