import { ChevronRight, CircleCheck, CircleX } from 'lucide-react'
import type { Schemas } from '../api/types'
import { SandboxBadge } from '../approvals/Effects'
import { joinArgv } from '../approvals/quote'
import { Output } from '../chat/Output'
import { say } from '../i18n/messages'
import { ExactCode, ExactText } from '../ui/ExactText'
import { Callout } from '../ui/States'
import { t } from './strings'

/** What Ambit itself saw when it ran the checks, and what had changed beneath them. */
export function Receipt({ receipt }: { receipt: Schemas['GoalReceipt'] }) {
  const { checks, concerns, altered, revision, commit, files, sandbox } = receipt
  const notes = (receipt.notes_msg ?? receipt.notes).map((note) => say(note))
  const grave = concerns.some(({ change }) => change !== 'added')
  return (
    <div className="receipt">
      {checks.map((check, index) => (
        <Check key={index} check={check} />
      ))}
      {altered.length > 0 && (
        <Callout tone="danger">
          {t('altered')} <ExactCode text={altered.join(', ')} />
        </Callout>
      )}
      {concerns.length > 0 && (
        <Callout tone={grave ? 'warning' : 'neutral'}>
          <p>{t('concerns')}</p>
          <ul className="plain-list concerns" tabIndex={concerns.length > 6 ? 0 : undefined}>
            {concerns.map(({ path, role, change, note, note_msg }) => (
              <li key={`${change} ${path}`}>
                <ExactCode text={path} />{' '}
                <span className="muted small">
                  {[t(`role_${role}`), t(`change_${change}`), say(note_msg ?? note)].filter(Boolean).join(' · ')}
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

function Check({ check: { argv, exit, summary, summary_msg, output } }: { check: Schemas['CheckResult'] }) {
  const passed = exit === 0
  const Icon = passed ? CircleCheck : CircleX
  return (
    <details className="receipt-check" open={!passed}>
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
        <span className="muted small">{say(summary_msg ?? summary)}</span>
        <ChevronRight className="opener" />
      </summary>
      <Output text={output} />
    </details>
  )
}
