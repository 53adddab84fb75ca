import { useQuery } from '@tanstack/react-query'
import { CircleCheck, RefreshCw, TriangleAlert } from 'lucide-react'
import { all, api } from '../api/client'
import { stateQuery } from '../api/resources'
import type { Schemas } from '../api/types'
import { Button, CopyButton } from '../ui/Button'
import { Card, Loaded, Section } from '../ui/Section'
import { findingPhrase } from './findingStrings'
import { t } from './strings'

/** An aside that names a command, which is of no use here. */
const terminalAdvice = / \(`ambit .*\)$/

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

function Finding({ finding: { name, ok, detail, fix } }: { finding: Schemas['Finding'] }) {
  const named = `finding.${name}`
  const Icon = ok ? CircleCheck : TriangleAlert
  return (
    <li className="finding" data-tone={ok ? 'success' : 'warning'}>
      <Icon role="img" aria-label={t(ok ? 'works' : 'doesNotWork')} />
      <div className="grow">
        <p className="finding-name">{t.has(named) ? t(named) : findingPhrase(name)}</p>
        <p className="small muted">{findingPhrase(detail.replace(terminalAdvice, ''))}</p>
        {fix && (
          <div className="finding-fix">
            <p className="grow small">
              <span className="muted">{t('toMend')}</span> <code>{findingPhrase(fix)}</code>
            </p>
            <CopyButton text={fix} />
          </div>
        )}
      </div>
    </li>
  )
}
