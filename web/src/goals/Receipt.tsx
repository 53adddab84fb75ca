import { ChevronRight, CircleCheck, CircleX } from 'lucide-react'
import type { Schemas } from '../api/types'
import { Diffs, SandboxBadge } from '../approvals/Effects'
import { joinArgv } from '../approvals/quote'
import { Output } from '../chat/Output'
import { say } from '../i18n/messages'
import { ExactCode, ExactText } from '../ui/ExactText'
import { Subsection } from '../ui/Frame'
import { Callout } from '../ui/States'
import { t } from './strings'

/** The changes without which the checks do not pass. */
export function DoubtedChanges({ receipt }: { receipt: Schemas['GoalReceipt'] }) {
  const files = receipt.concerns.flatMap(({ diff }) => diff ?? [])
  if (files.length === 0) return null
  return (
    <Subsection title={t('doubtedChanges')}>
      <Diffs files={files} />
    </Subsection>
  )
}

/** What Ambit itself saw when it ran the checks, and what had changed beneath them. */
export function Receipt({ receipt }: { receipt: Schemas['GoalReceipt'] }) {
  const { checks, before = [], as_given = [], doubt, concerns, altered, revision, commit, files, sandbox } = receipt
  const notes = (receipt.notes_msg ?? receipt.notes).map((note) => say(note))
  return (
    <div className="receipt">
      <Checks title={t('atStart')} checks={before} past />
      <Checks title={before.length + as_given.length > 0 ? t('onNewCode') : undefined} checks={checks} />
      <Checks title={t('asGiven')} checks={as_given} />
      {doubt && <Callout tone="danger">{say(receipt.doubt_msg ?? doubt)}</Callout>}
      {altered.length > 0 && (
        <Callout tone="danger">
          {t('altered')} <ExactCode text={altered.join(', ')} />
        </Callout>
      )}
      {concerns.length > 0 && (
        <Callout tone={doubt ? 'warning' : 'neutral'}>
          <p>{t('concerns')}</p>
          <ul className="plain-list concerns" tabIndex={concerns.length > 6 ? 0 : undefined}>
            {concerns.map(({ path, role, change, allowed, note, note_msg }) => (
              <li key={`${change} ${path}`}>
                <ExactCode text={path} />{' '}
                <span className="muted small">
                  {[t(`role_${role}`), t(`change_${change}`), allowed && t('allowedChange'), say(note_msg ?? note)]
                    .filter(Boolean)
                    .join(' · ')}
                </span>
              </li>
            ))}
          </ul>
        </Callout>
      )}
      <div className="receipt-foot muted small">
        {notes.map((note) => (
          <p key={note}>{note}</p>
        ))}
        <p className="row">
          <span title={revision}>{t('revision', { revision: revision.slice(0, 12), count: files })}</span>
          {commit && <span title={commit}>{t('commit', { commit: commit.slice(0, 8) })}</span>}
          <SandboxBadge level={sandbox} />
        </p>
      </div>
    </div>
  )
}

function Checks({ title, checks, past }: { title?: string; checks: Schemas['CheckResult'][]; past?: boolean }) {
  if (checks.length === 0) return null
  return (
    <div role="group" aria-label={title}>
      {title && <p className="receipt-when muted small">{title}</p>}
      {checks.map((check, index) => (
        <Check key={index} check={check} past={past} />
      ))}
    </div>
  )
}

function Check({ check, past }: { check: Schemas['CheckResult']; past?: boolean }) {
  const { argv, exit, summary, summary_msg, output, tests } = check
  const passed = exit === 0
  const Icon = passed ? CircleCheck : CircleX
  return (
    <details className="receipt-check" open={!passed && !past}>
      <summary className="row">
        <Icon
          className="toned"
          data-tone={passed ? 'success' : 'danger'}
          role="img"
          aria-label={t(passed ? 'passed' : 'failed')}
        />
        <code className="grow">
          <ExactText text={joinArgv(argv)} />
        </code>
        <span className="muted small">
          {[say(summary_msg ?? summary), tests && t('testsRan', { count: tests.ran })].filter(Boolean).join(' · ')}
        </span>
        <ChevronRight className="opener" />
      </summary>
      <Output text={output} />
    </details>
  )
}
