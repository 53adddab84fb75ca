import { useQuery } from '@tanstack/react-query'
import { Link } from 'wouter'
import { navigate } from 'wouter/use-browser-location'
import { conversationQuery, goalQuery } from '../api/resources'
import { ApprovalDock } from '../approvals/ApprovalDock'
import { Markdown } from '../chat/Markdown'
import { Checklist } from '../chat/Plan'
import { baseName } from '../i18n/format'
import { routes } from '../platform/routes'
import { LayoutChoice } from '../review/DiffBrowser'
import { DetailPage } from '../ui/DetailPage'
import { ExactText } from '../ui/ExactText'
import { TimeAgo, Columns, Subsection, Scroller } from '../ui/Frame'
import { Page } from '../ui/Page'
import { Callout } from '../ui/States'
import { Tabs } from '../ui/Tabs'
import { approvalModes } from '../workspaces/approvalModes'
import { GoalActions } from './Actions'
import { t as attemptText } from './attemptStrings'
import { Changes } from './Changes'
import { Comparison } from './Comparison'
import type { GoalDetail } from './queries'
import { DoubtedChanges, Receipt } from './Receipt'
import { Spending } from './Spending'
import { StateBadge } from './StateBadge'
import { Status } from './Status'
import { t } from './strings'
import { Timeline } from './Timeline'

export function GoalPage({ id, changes }: { id: string; changes: boolean }) {
  return (
    <DetailPage query={useQuery(goalQuery(id))} list={{ title: t('goals'), href: routes.goals() }}>
      {(goal) => (
        <Page title={goal.title} detail={<StateBadge goal={goal} />} actions={<GoalActions goal={goal} />}>
          {goal.group ? (
            <Comparison group={goal} />
          ) : (
            <Tabs
              label={t('views')}
              value={changes ? 'changes' : 'overview'}
              onChange={(tab) => navigate(routes.goal(id, tab === 'changes' ? tab : undefined), { replace: true })}
              actions={changes && <LayoutChoice />}
              tabs={[
                { value: 'overview', label: t('overview'), content: <Overview goal={goal} /> },
                { value: 'changes', label: t('changes'), content: <Changes goal={goal} /> },
              ]}
            />
          )}
        </Page>
      )}
    </DetailPage>
  )
}

function Overview({ goal }: { goal: GoalDetail }) {
  const conversation = useQuery(conversationQuery(goal.id)).data
  const { plan, receipt, summary, note } = goal
  const side = (
    <>
      <Spending goal={goal} />
      <Details goal={goal} />
    </>
  )
  return (
    <Scroller label={t('overview')}>
      <Columns side={side}>
        {conversation && <ApprovalDock conversation={conversation} />}
        {goal.attempt && <GroupNotice {...goal.attempt} />}
        <Status goal={goal} />
        {receipt && goal.state !== 'active' && <DoubtedChanges receipt={receipt} />}
        <Subsection title={t('objective')}>
          <p className="prose">{goal.objective}</p>
          {goal.guidance.map((text, index) => (
            <p key={index} className="prose guidance">
              {text}
            </p>
          ))}
        </Subsection>
        {(summary || note) && (
          <Subsection title={t(summary ? 'summary' : 'note')}>
            <Markdown text={summary || note || ''} />
          </Subsection>
        )}
        {receipt && receipt.checks.length + receipt.concerns.length > 0 && (
          <Subsection
            title={t(goal.state === 'completed' ? 'receipt' : 'latestChecks')}
            aside={
              <span className="muted small">
                <TimeAgo time={receipt.time} />
              </span>
            }
          >
            <Receipt receipt={receipt} />
          </Subsection>
        )}
        {!!plan?.steps.length && (
          <Subsection
            title={t('plan')}
            aside={<span className="muted small">{t('version', { version: plan.version })}</span>}
          >
            <Checklist steps={plan.steps} />
          </Subsection>
        )}
        <Subsection title={t('timeline')}>
          <Timeline goal={goal} />
        </Subsection>
      </Columns>
    </Scroller>
  )
}

function GroupNotice({ group, number }: { group: string; number: number }) {
  const action = (
    <Link className="button secondary small" href={routes.goal(group)}>
      {attemptText('showComparison')}
    </Link>
  )
  return <Callout action={action}>{attemptText('oneOfGroup', { number })}</Callout>
}

function Details({ goal }: { goal: GoalDetail }) {
  const { workspace, worktree, checks, settings, automation } = goal
  return (
    <Subsection title={t('details')}>
      <dl className="facts">
        <dt>{t('checks')}</dt>
        <dd>
          {checks.length === 0 && t('noChecks')}
          {checks.map((check, index) => (
            <div key={index} className="mono">
              <ExactText text={check} />
            </div>
          ))}
        </dd>
        {goal.may_change && (
          <>
            <dt>{t('mayChange')}</dt>
            <dd className="mono">
              <ExactText text={goal.may_change.join(', ')} />
            </dd>
          </>
        )}
        <dt>{t('folder')}</dt>
        <dd title={workspace}>{baseName(workspace)}</dd>
        {worktree && (
          <>
            <dt>{t('branch')}</dt>
            <dd title={worktree.folder}>
              <code>{worktree.branch}</code>
              {worktree.fate && <div className="muted small">{t(`fate_${worktree.fate}`)}</div>}
              {!worktree.fate && worktree.dirty && <div className="muted small">{t('dirty')}</div>}
            </dd>
          </>
        )}
        <dt>{t('model')}</dt>
        <dd>{settings.model}</dd>
        <dt>{t('approval')}</dt>
        <dd>{approvalModes().find(({ value }) => value === settings.approval)?.label ?? t('asFolder')}</dd>
        <dt>{t('started')}</dt>
        <dd>
          <TimeAgo time={goal.created} />
          {automation && (
            <div>
              <Link href={routes.automation(automation)}>{t('byAutomation')}</Link>
            </div>
          )}
        </dd>
      </dl>
    </Subsection>
  )
}
