import { useQuery } from '@tanstack/react-query'
import { Workflow } from 'lucide-react'
import { Link } from 'wouter'
import { baseName } from '../i18n/format'
import { say } from '../i18n/messages'
import { routes } from '../platform/routes'
import { Subsection, Scroller } from '../ui/Frame'
import { Loaded } from '../ui/Section'
import { Badge, EmptyState } from '../ui/States'
import { RunBadge } from './History'
import { automationsQuery, templatesQuery, type Automation } from './queries'
import { t } from './strings'
import { formatDue, triggerIcons, useTriggerText } from './triggers'

export function AutomationList() {
  return (
    <Scroller label={t('automations')}>
      <Loaded query={useQuery(automationsQuery)}>
        {(items) =>
          items.length > 0 ? (
            <ul className="plain-list">
              {items.map((automation) => (
                <Row key={automation.id} automation={automation} />
              ))}
            </ul>
          ) : (
            <div className="narrow">
              <EmptyState icon={Workflow} title={t('none')}>
                {t('noneLead')}
              </EmptyState>
              <Templates />
            </div>
          )
        }
      </Loaded>
    </Scroller>
  )
}

export const PausedBadge = ({ automation: { paused } }: { automation: Automation }) =>
  paused && <Badge tone={paused.code === 'user' ? 'neutral' : 'warning'}>{t('paused')}</Badge>

function Row({ automation }: { automation: Automation }) {
  const { id, name, trigger, workspace, next, last_run: run } = automation
  const Icon = triggerIcons[trigger.kind]
  const when = useTriggerText(trigger)
  return (
    <li>
      <Link className="list-row automation-row" href={routes.automation(id)}>
        <Icon className="muted" />
        <div className="grow">
          <div className="row">
            <span className="list-title truncate">{name}</span>
            <PausedBadge automation={automation} />
            {automation.polling?.trouble && <Badge tone="warning">{t('cannotAsk')}</Badge>}
          </div>
          <div className="truncate muted small">
            {[when, workspace && baseName(workspace)].filter(Boolean).join(' · ')}
          </div>
        </div>
        {next && <span className="list-figure wide-only">{t('nextAt', { time: formatDue(next.at) })}</span>}
        <span className="list-figure last-run">{run ? <RunBadge run={run} /> : t('neverRun')}</span>
      </Link>
    </li>
  )
}

export function Templates() {
  return (
    <Subsection title={t('fromTemplate')}>
      <Loaded query={useQuery(templatesQuery)}>
        {(templates) => (
          <ul className="plain-list settings-card">
            {templates.map(({ id, name_msg, description_msg, trigger }) => {
              const Icon = triggerIcons[trigger.kind]
              return (
                <li key={id}>
                  <Link className="list-row" href={routes.newAutomation(id)}>
                    <Icon className="muted" />
                    <div className="grow">
                      <div className="list-title">{say(name_msg)}</div>
                      <div className="muted small">{say(description_msg)}</div>
                    </div>
                  </Link>
                </li>
              )
            })}
          </ul>
        )}
      </Loaded>
    </Subsection>
  )
}
