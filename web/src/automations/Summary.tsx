import { Fact } from '../approvals/Effects'
import { describeAmounts, formatAmount } from '../goals/budget'
import { baseName } from '../i18n/format'
import { ExactText } from '../ui/ExactText'
import { Meter, Subsection } from '../ui/Frame'
import { approvalModes } from '../workspaces/approvalModes'
import type { Automation } from './queries'
import { Copyable } from './Secret'
import { t } from './strings'
import { describeInterval, formatDue, useTriggerText } from './triggers'

/** When an automation runs, what it may spend and what it may do. */
export function Summary({ automation }: { automation: Automation }) {
  const { trigger, next, polling, webhook_url: url } = automation
  const when = useTriggerText(trigger)
  return (
    <>
      <Subsection title={t('trigger')}>
        <div>
          <p className="prose">{when}</p>
          {next && <p className="muted">{t('nextAt', { time: formatDue(next.at) })}</p>}
          {trigger.connection?.minutes && <p className="muted">{describeInterval(trigger.connection.minutes)}</p>}
          {polling?.checked && <p className="muted">{t('askedAt', { time: formatDue(polling.checked) })}</p>}
        </div>
        {url && <Copyable label={t('address')} text={url} />}
      </Subsection>
      {!automation.reminder && <Work automation={automation} />}
    </>
  )
}

function Work({ automation }: { automation: Automation }) {
  const { workspace, model, goal, grants = [], approval } = automation
  const broad = approvalModes().find(({ value }) => value === approval && value !== 'ask')
  return (
    <>
      <Subsection title={t('budget')}>
        {(['tokens', 'cost'] as const).map((unit) => {
          const limit = automation.per_day?.[unit]
          const spent = automation.spent_today[unit] ?? 0
          return (
            !!limit && (
              <div key={unit} className="spent-today">
                <span className="muted">{t(`today_${unit}`)}</span>
                {t('spentOf', { spent: formatAmount(unit, spent), limit: formatAmount(unit, limit) })}
                <Meter spent={spent} limit={limit} />
              </div>
            )
          )
        })}
        <div className="spent-today">
          <span className="muted">{t('eachRun')}</span>
          {describeAmounts(automation.per_run ?? {})}
        </div>
      </Subsection>
      <Subsection title={t('grants')}>
        {broad && <p>{broad.hint}</p>}
        {!broad && grants.length === 0 && <p className="muted">{t('noGrants')}</p>}
        <ul className="plain-list granted">
          {grants.map((grant) => (
            <li key={grant} className="verbatim mono">
              <ExactText text={grant} />
            </li>
          ))}
        </ul>
      </Subsection>
      <Subsection title={t('details')}>
        <dl className="facts">
          <dt>{t('folder')}</dt>
          <dd title={workspace}>{workspace ? baseName(workspace) : t('noFolder')}</dd>
          <dt>{t('model')}</dt>
          <dd>{model?.model}</dd>
          {goal && (
            <>
              <dt>{t('runsAs')}</dt>
              <dd>{t(goal.worktree ? 'goalInWorktree' : 'goalInFolder')}</dd>
              <Fact label={t('checks')} values={goal.checks} />
              <Fact label={t('mayChange')} values={goal.may_change} />
            </>
          )}
        </dl>
      </Subsection>
    </>
  )
}
