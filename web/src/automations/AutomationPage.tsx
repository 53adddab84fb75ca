import { useInfiniteQuery, useQuery } from '@tanstack/react-query'
import { FlaskConical, KeyRound, Pause, Pencil, Play, Power, Trash2 } from 'lucide-react'
import { navigate } from 'wouter/use-browser-location'
import { api, data } from '../api/client'
import { routes } from '../app/routes'
import { Columns, One, Part, Scroller } from '../goals/Frame'
import { confirmLoss, Offers } from '../goals/Offers'
import { asSentence } from '../i18n/errors'
import { withVault } from '../onboarding/withVault'
import { runCommand } from '../palette/commands'
import { PagedList } from '../search/PagedList'
import { EmptyCard } from '../settings/Section'
import { changing } from '../settings/useChange'
import { Button } from '../ui/Button'
import { Page } from '../ui/Page'
import { Callout } from '../ui/States'
import { PausedBadge } from './AutomationList'
import { HistoryItem, isOpen } from './History'
import { Parked } from './Inbox'
import { PollTrouble } from './Polling'
import { automationQuery, byId, runsQuery, type Automation } from './queries'
import { showSecret } from './Secret'
import { t } from './strings'
import { Terms } from './Terms'
import { openTrial, Proposal, runNow } from './Trial'
import { inboxQuery } from './waiting'

const turn = (id: string, how: 'pause' | 'resume') =>
  changing(api.POST(`/api/v1/automations/{id}/${how}`, byId(id)), 'automations')

export function AutomationPage({ id }: { id: string }) {
  const runs = useInfiniteQuery(runsQuery(id))
  const parked = useQuery(inboxQuery).data?.find(({ run }) => run.automation === id)
  const latest = runs.data?.pages[0]?.items[0]
  return (
    <One query={useQuery(automationQuery(id))} list={{ title: t('automations'), href: routes.automations() }}>
      {(automation) => (
        <Page
          title={automation.name}
          detail={<PausedBadge automation={automation} />}
          actions={<Actions automation={automation} />}
        >
          <Scroller label={automation.name}>
            <Columns side={<Terms automation={automation} />}>
              <Paused automation={automation} />
              <PollTrouble automation={automation} />
              {parked && (
                <div className="part">
                  <Parked item={parked} />
                </div>
              )}
              {latest && !isOpen(latest) && <Proposal key={latest.id} automation={automation} run={latest} />}
              <Part title={t(automation.goal ? 'objective' : 'instruction')}>
                <p className="prose">{automation.instruction}</p>
              </Part>
              <Part title={t('history')}>
                <PagedList query={runs} className="settings-card" empty={<EmptyCard>{t('noRuns')}</EmptyCard>}>
                  {(run) => <HistoryItem key={run.id} run={run} latest={run === latest} />}
                </PagedList>
              </Part>
            </Columns>
          </Scroller>
        </Page>
      )}
    </One>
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
      {paused.code === 'trigger_failed' && <p className="muted">{asSentence(paused.reason)}</p>}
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
    <Offers
      offers={[
        { label: t('edit'), icon: Pencil, button: 'ghost', run: () => navigate(routes.automation(id, 'edit')) },
        { label: t('trial'), icon: FlaskConical, button: 'secondary', run: () => openTrial(automation) },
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
