import { useInfiniteQuery, useQuery } from '@tanstack/react-query'
import { FlaskConical, KeyRound, Pause, Pencil, Play, Power, Trash2 } from 'lucide-react'
import { navigate } from 'wouter/use-browser-location'
import { api, data } from '../api/client'
import { applyChange } from '../api/useChange'
import { sentence } from '../i18n/messages'
import { routes } from '../platform/routes'
import { Button } from '../ui/Button'
import { runCommand } from '../ui/commands'
import { DetailPage } from '../ui/DetailPage'
import { confirmLoss } from '../ui/Dialog'
import { Columns, Subsection, Scroller } from '../ui/Frame'
import { Page } from '../ui/Page'
import { PageActions } from '../ui/PageActions'
import { PagedList } from '../ui/PagedList'
import { EmptyCard } from '../ui/Section'
import { Callout } from '../ui/States'
import { withVault } from '../vault/withVault'
import { PausedBadge } from './AutomationList'
import { HistoryItem, isOpen } from './History'
import { ParkedQuestion } from './Inbox'
import { inboxQuery } from './inboxQuery'
import { PollError } from './Polling'
import { automationQuery, byId, runsQuery, type Automation } from './queries'
import { showSecret } from './Secret'
import { t } from './strings'
import { Summary } from './Summary'
import { openTrial, SuggestedRules, runNow } from './Trial'

const turn = (id: string, how: 'pause' | 'resume') =>
  applyChange(api.POST(`/api/v1/automations/{id}/${how}`, byId(id)), 'automations')

export function AutomationPage({ id }: { id: string }) {
  const runs = useInfiniteQuery(runsQuery(id))
  const parked = useQuery(inboxQuery).data?.find(({ run }) => run.automation === id)
  const latest = runs.data?.pages[0]?.items[0]
  return (
    <DetailPage query={useQuery(automationQuery(id))} list={{ title: t('automations'), href: routes.automations() }}>
      {(automation) => (
        <Page
          title={automation.name}
          detail={<PausedBadge automation={automation} />}
          actions={<Actions automation={automation} />}
        >
          <Scroller label={automation.name}>
            <Columns side={<Summary automation={automation} />}>
              <Paused automation={automation} />
              <PollError automation={automation} />
              {parked && (
                <div className="part">
                  <ParkedQuestion item={parked} />
                </div>
              )}
              {latest && !isOpen(latest) && <SuggestedRules key={latest.id} automation={automation} run={latest} />}
              <Subsection title={t(automation.reminder ? 'reminder' : automation.goal ? 'objective' : 'instruction')}>
                <p className="prose">{automation.instruction}</p>
              </Subsection>
              <Subsection title={t('history')}>
                <PagedList query={runs} className="settings-card" empty={<EmptyCard>{t('noRuns')}</EmptyCard>}>
                  {(run) => <HistoryItem key={run.id} run={run} latest={run === latest} />}
                </PagedList>
              </Subsection>
            </Columns>
          </Scroller>
        </Page>
      )}
    </DetailPage>
  )
}

function Paused({ automation: { id, paused } }: { automation: Automation }) {
  if (!paused) return null
  const resume = (
    <Button small onClick={() => void runCommand({ run: () => turn(id, 'resume') })}>
      {t('resume')}
    </Button>
  )
  return (
    <Callout tone={paused.code === 'user' ? 'neutral' : 'warning'} action={resume}>
      <p>{t(`paused_${paused.code}`)}</p>
      {paused.code === 'trigger_failed' && <p className="muted">{sentence(paused.reason_msg ?? paused.reason)}</p>}
    </Callout>
  )
}

function Actions({ automation }: { automation: Automation }) {
  const { id, trigger, paused } = automation
  const renew = async () => {
    const { secret = '' } = await withVault(() => data(api.POST('/api/v1/automations/{id}/secret', byId(id))))
    showSecret(automation, secret)
  }
  const remove = async () => {
    await api.DELETE('/api/v1/automations/{id}', byId(id))
    navigate(routes.automations(), { replace: true })
  }
  return (
    <PageActions
      actions={[
        { label: t('edit'), icon: Pencil, button: 'ghost', run: () => navigate(routes.automation(id, 'edit')) },
        !automation.reminder && {
          label: t('trial'),
          icon: FlaskConical,
          button: 'secondary',
          run: () => openTrial(automation),
        },
        { label: t('runNow'), icon: Play, button: 'primary', run: () => runNow(id) },
        paused
          ? { label: t('resume'), icon: Power, run: () => turn(id, 'resume') }
          : trigger.kind !== 'manual' && { label: t('pause'), icon: Pause, run: () => turn(id, 'pause') },
        trigger.kind === 'webhook' && {
          label: t('renew'),
          icon: KeyRound,
          run: () => confirmLoss({ title: t('renewTitle'), text: t('renewText'), action: t('renew') }, renew),
        },
        {
          label: t('delete'),
          icon: Trash2,
          danger: true,
          run: () => confirmLoss({ title: t('deleteTitle'), text: t('deleteText'), action: t('delete') }, remove),
        },
      ]}
    />
  )
}
