import './post.css'
import { CalendarDays, CircleDot, FileText, Mail, MessageSquare, Wallet, type LucideIcon } from 'lucide-react'
import { Fragment, type ReactNode } from 'react'
import { formatBytes } from '../i18n/format'
import { say } from '../i18n/messages'
import { ExactText } from '../ui/ExactText'
import { Badge } from '../ui/States'
import { arrange, type Batch, type Detail, type Post as Effect } from './arrange'
import { t } from './strings'

export const postIcons: Record<Effect['kind'], LucideIcon> = {
  mail: Mail,
  message: MessageSquare,
  event: CalendarDays,
  issue: CircleDot,
  page: FileText,
  payment: Wallet,
}

/** Something that would be done in the user's name, drawn like the thing itself. Nothing of it is left out. */
export function Post({ post }: { post: Effect }) {
  const { kind, service, account, title, body, attachments = [], batches = [] } = post
  const { place, badge, amount, rest, unnamed } = arrange(post)
  // Above the amount, the payer's address could be taken for the recipient's.
  if (kind === 'payment') rest.push({ label: t('payer'), value: account })
  const Icon = postIcons[kind]
  const heading = title && (
    <p className="post-title">
      <ExactText text={title} />
    </p>
  )
  const details = rest.length + unnamed.length + attachments.length > 0 && (
    <dl className="facts">
      {rest.map((detail, index) => (
        <Fragment key={index}>
          <dt>{labelOf(detail)}</dt>
          <dd>
            <Value detail={detail} />
          </dd>
        </Fragment>
      ))}
      {unnamed.length > 0 && (
        <>
          <dt>{t('reaches')}</dt>
          <dd>
            <ExactText text={unnamed.join(', ')} />
          </dd>
        </>
      )}
      {attachments.map(({ path, size }, index) => (
        <Fragment key={index}>
          <dt>{t('attachment')}</dt>
          <dd>
            <ExactText text={path} /> <span className="muted">{formatBytes(size)}</span>
          </dd>
        </Fragment>
      ))}
    </dl>
  )
  const text = body && (
    <p className="post-body">
      <ExactText text={body} />
    </p>
  )
  const by = [place && service, kind !== 'message' && kind !== 'payment' && t('actsAs', { account })]
  return (
    <div className="post" data-kind={kind}>
      <div className="post-bar">
        <Icon />
        <strong>
          <ExactText text={place?.value ?? service} />
        </strong>
        {place && kind !== 'issue' && <Badge>{labelOf(place)}</Badge>}
        {badge && (
          <Badge tone={/^(public|mainnet)/i.test(badge.value) ? 'warning' : 'neutral'}>
            <span className="visually-hidden">{labelOf(badge)}: </span>
            <Value detail={badge} />
          </Badge>
        )}
        <span className="post-account small muted">
          <ExactText text={by.filter(Boolean).join(' · ')} />
        </span>
      </div>
      <div className="post-content">
        {amount && (
          <p className="post-amount">
            <span className="visually-hidden">{labelOf(amount)}: </span>
            <Value detail={amount} />
          </p>
        )}
        {kind !== 'mail' && heading}
        {details}
        {batches.map((batch, index) => (
          <MailBatch key={index} batch={batch} />
        ))}
        {kind === 'mail' && heading}
        {kind === 'message' ? <AuthoredText account={account}>{text}</AuthoredText> : text}
      </div>
    </div>
  )
}

function MailBatch({ batch: { change, change_msg, mails } }: { batch: Batch }) {
  return (
    <div className="post-batch">
      <p>
        <strong>
          <ExactText text={say(change_msg ?? change)} />
        </strong>{' '}
        <Badge>{mails.length}</Badge>
      </p>
      <ul>
        {mails.map(({ id, from, subject }) => (
          <li key={id}>
            <span className="muted">
              <ExactText text={from} />
            </span>
            <span>
              <ExactText text={subject || t('noSubject')} />
            </span>
          </li>
        ))}
      </ul>
    </div>
  )
}

function AuthoredText({ account, children }: { account: string; children: ReactNode }) {
  return (
    <div className="post-said">
      <span className="post-avatar" aria-hidden>
        {/\p{L}/u.exec(account)?.[0]}
      </span>
      <div className="grow">
        <strong>
          <ExactText text={account} />
        </strong>
        {children}
      </div>
    </div>
  )
}

const labelOf = ({ label, label_msg }: Detail) => say(label_msg ?? label)

/** Only a visibility has fixed values. */
function shown({ label_msg }: Detail, value: string) {
  const key = `visibility_${value}`
  return label_msg?.code === 'detail.visibility' && t.has(key) ? t(key) : value
}

function Value({ detail }: { detail: Detail }) {
  const { value, was } = detail
  const now = value ? <ExactText text={shown(detail, value)} /> : <span className="muted">{t('nothing')}</span>
  if (!was) return now
  return (
    <>
      <del>
        <span className="visually-hidden">{t('before')}: </span>
        <ExactText text={shown(detail, was)} />
      </del>
      <ins>
        <span className="visually-hidden">{t('after')}: </span>
        {now}
      </ins>
    </>
  )
}
