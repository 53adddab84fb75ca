import './post.css'
import { AlarmClock, CalendarClock } from 'lucide-react'
import type { Schemas } from '../api/types'
import { currentLanguage } from '../i18n'
import { say } from '../i18n/messages'
import { ExactText } from '../ui/ExactText'
import { t } from './strings'

/** An automation that would be made or deleted. */
export function Schedule({ schedule }: { schedule: Schemas['Schedule'] }) {
  const { name, text, when, when_msg, next, task, cancels } = schedule
  return (
    <div className="post">
      <div className="post-bar">
        {task || cancels ? <CalendarClock /> : <AlarmClock />}
        <strong>
          <ExactText text={name} />
        </strong>
      </div>
      <div className="post-content">
        <dl className="facts">
          <Row label={t('scheduleWhen')} lines={[say(when_msg ?? when)]} />
          {next && <Row label={t('scheduleNext')} lines={next} />}
          {task && <Task task={task} />}
        </dl>
        <p className="post-body">
          <ExactText text={text} />
        </p>
      </div>
    </div>
  )
}

function Task({ task }: { task: Schemas['ScheduledTask'] }) {
  const { model, workspace, grants, run_tokens, minutes, day_tokens } = task
  const amount = (tokens: number) => tokens.toLocaleString(currentLanguage())
  return (
    <>
      <Row label={t('scheduleModel')} lines={[model]} />
      {workspace && <Row label={t('scheduleFolder')} lines={[workspace]} />}
      <Row label={t('scheduleGrants')} lines={grants ?? [t('scheduleNoGrants')]} />
      <Row
        label={t('scheduleBudget')}
        lines={[t('scheduleAmounts', { run: amount(run_tokens), minutes, day: amount(day_tokens) })]}
      />
    </>
  )
}

function Row({ label, lines }: { label: string; lines: string[] }) {
  return (
    <>
      <dt>{label}</dt>
      <dd>
        {lines.map((line) => (
          <div key={line}>
            <ExactText text={line} />
          </div>
        ))}
      </dd>
    </>
  )
}
