import { useInfiniteQuery } from '@tanstack/react-query'
import {
  Bookmark,
  Bot,
  ChevronRight,
  CircleCheck,
  CircleX,
  Coins,
  GitBranch,
  ListTodo,
  MessageSquare,
  Wrench,
  type LucideIcon,
} from 'lucide-react'
import { useState, type ReactNode } from 'react'
import type { Schemas } from '../api/types'
import { Output } from '../chat/Output'
import { Checklist } from '../chat/Plan'
import { sentence } from '../i18n/messages'
import { Caveats } from '../review/Caveats'
import { Button } from '../ui/Button'
import { showDialog } from '../ui/dialogs'
import { TimeAgo } from '../ui/Frame'
import { PagedList } from '../ui/PagedList'
import type { Tone } from '../ui/States'
import { describeAmounts } from './budget'
import { GoBackDialog } from './GoBack'
import { timelineQuery, type GoalDetail } from './queries'
import { Receipt } from './Receipt'
import { describeState } from './StateBadge'
import { StateReason } from './Status'
import { t } from './strings'

type Entry = Schemas['GoalEntry']

interface EntryView {
  Icon: LucideIcon
  tone?: Tone
  title: string
  /** Stands under the title. */
  text?: ReactNode
  /** Shows when the entry is opened. */
  more?: ReactNode
}

function describeEntry({
  kind,
  text = '',
  text_msg,
  state,
  reason,
  run,
  plan,
  checkpoint,
  receipt,
  budget,
  fate,
}: Entry): EntryView {
  if (state) {
    const { label, ...look } = describeState({ state, reason })
    return {
      ...look,
      title: label,
      text: (reason || text) && <StateReason reason={reason} detail={text_msg ?? text} />,
    }
  }
  if (run) {
    const figures = [describeAmounts({ tokens: run.tokens }), run.files > 0 && t('filesChanged', { count: run.files })]
    return {
      Icon: Bot,
      title: [t(`run_${run.outcome}`), ...figures].filter(Boolean).join(' · '),
      text: (
        <>
          {run.outcome === 'failed' && <p className="prose">{sentence(text_msg ?? text)}</p>}
          <Caveats run={run} />
        </>
      ),
    }
  }
  if (plan)
    return {
      Icon: ListTodo,
      title: t('planned', { version: plan.version }),
      more: plan.steps.length > 0 && <Checklist steps={plan.steps} />,
    }
  if (checkpoint) {
    const { number, from, note } = checkpoint
    const said = from === undefined ? (number === 0 ? t('beforeWork') : note) : t('wentBack', { number: from })
    return { Icon: Bookmark, title: t('checkpoint', { number }), text: said && <p className="prose">{said}</p> }
  }
  if (receipt) {
    const more = <Receipt receipt={receipt} />
    if (receipt.checks.length === 0) return { Icon: CircleCheck, title: t('claimed'), more }
    return receipt.passed
      ? { Icon: CircleCheck, tone: 'success', title: t('checksPassed'), more }
      : { Icon: CircleX, tone: 'danger', title: t('checksFailed'), more }
  }
  if (budget) return { Icon: Coins, title: t('toppedUp', { budget: describeAmounts(budget) }) }
  if (fate) return { Icon: GitBranch, title: t(`fate_${fate}`) }
  if (kind === 'setup') return { Icon: Wrench, title: t('wasSetUp'), more: <Output text={text} /> }
  return { Icon: MessageSquare, title: t('youAdded'), text: <p className="prose">{text}</p> }
}

export function Timeline({ goal }: { goal: GoalDetail }) {
  return (
    <PagedList
      query={useInfiniteQuery(timelineQuery(goal.id))}
      className="timeline"
      empty={<p className="muted">{t('nothingYet')}</p>}
    >
      {(entry) => <Item key={entry.seq} goal={goal} entry={entry} />}
    </PagedList>
  )
}

function Item({ goal, entry }: { goal: GoalDetail; entry: Entry }) {
  const [open, setOpen] = useState(false)
  // An undo happens in the folder, and leaves no entry of its own.
  const fate = entry.fate === 'applied' ? goal.worktree?.fate : undefined
  const undone = fate === 'undone' || fate === 'partly_undone'
  const { Icon, tone = 'neutral', title, text, more } = describeEntry(entry)
  const number = entry.checkpoint?.number
  return (
    <li>
      <Icon className="toned" data-tone={tone} />
      <div className="grow">
        <div className="row timeline-line">
          {more ? (
            <button type="button" className="row" aria-expanded={open} onClick={() => setOpen(!open)}>
              {title}
              <ChevronRight className="opener" />
            </button>
          ) : (
            <span>{undone ? t(`fate_${fate}`) : title}</span>
          )}
          {number !== undefined && goal.actions.includes('go_back') && (
            <Button
              small
              variant="ghost"
              aria-label={t('goBackTo', { number })}
              onClick={() => showDialog((close) => <GoBackDialog id={goal.id} checkpoint={number} onClose={close} />)}
            >
              {t('goBack')}
            </Button>
          )}
          <span className="list-figure">
            <TimeAgo time={entry.time} />
          </span>
        </div>
        {text && <div className="muted">{text}</div>}
        {open && <div className="timeline-more">{more}</div>}
      </div>
    </li>
  )
}
