import './post.css'
import { CalendarDays, CircleDot, FileText, Mail, MessageSquare, Wallet, type LucideIcon } from 'lucide-react'
import { Fragment, type ReactNode } from 'react'
import { Exact } from '../ui/Exact'
import { Badge } from '../ui/States'
import { arrange, type Detail, type Post as Effect } from './arrange'
import { detailLabel, detailValue } from './postStrings'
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
  const { kind, service, account, title, body } = post
  const { place, standing, amount, rest, unnamed } = arrange(post)
  // Above the amount, the payer's address could be taken for the recipient's.
  if (kind === 'payment') rest.push({ label: 'From', value: account })
  const Icon = postIcons[kind]
  const heading = title && (
    <p className="post-title">
      <Exact text={title} />
    </p>
  )
  const details = (rest.length > 0 || unnamed.length > 0) && (
    <dl className="facts">
      {rest.map((detail, index) => (
        <Fragment key={index}>
          <dt>{detailLabel(detail.label, kind)}</dt>
          <dd>
            <Value detail={detail} />
          </dd>
        </Fragment>
      ))}
      {unnamed.length > 0 && (
        <>
          <dt>{t('reaches')}</dt>
          <dd>
            <Exact text={unnamed.join(', ')} />
          </dd>
        </>
      )}
    </dl>
  )
  const text = body && (
    <p className="post-body">
      <Exact text={body} />
    </p>
  )
  const by = [place && service, kind !== 'message' && kind !== 'payment' && t('actsAs', { account })]
  return (
    <div className="post" data-kind={kind}>
      <div className="post-bar">
        <Icon />
        <strong>
          <Exact text={place?.value ?? service} />
        </strong>
        {place && kind !== 'issue' && <Badge>{detailLabel(place.label, kind)}</Badge>}
        {standing && (
          <Badge tone={/^(public|mainnet)/i.test(standing.value) ? 'warning' : 'neutral'}>
            <span className="visually-hidden">{detailLabel(standing.label, kind)}: </span>
            <Value detail={standing} />
          </Badge>
        )}
        <span className="post-account small muted">
          <Exact text={by.filter(Boolean).join(' · ')} />
        </span>
      </div>
      <div className="post-content">
        {amount && (
          <p className="post-amount">
            <span className="visually-hidden">{detailLabel(amount.label, kind)}: </span>
            <Value detail={amount} />
          </p>
        )}
        {kind !== 'mail' && heading}
        {details}
        {kind === 'mail' && heading}
        {kind === 'message' ? <Said account={account}>{text}</Said> : text}
      </div>
    </div>
  )
}

function Said({ account, children }: { account: string; children: ReactNode }) {
  return (
    <div className="post-said">
      <span className="post-avatar" aria-hidden>
        {/\p{L}/u.exec(account)?.[0]}
      </span>
      <div className="grow">
        <strong>
          <Exact text={account} />
        </strong>
        {children}
      </div>
    </div>
  )
}

function Value({ detail: { label, value, was } }: { detail: Detail }) {
  const now = value ? <Exact text={detailValue(label, value)} /> : <span className="muted">{t('nothing')}</span>
  if (!was) return now
  return (
    <>
      <del>
        <span className="visually-hidden">{t('before')}: </span>
        <Exact text={detailValue(label, was)} />
      </del>
      <ins>
        <span className="visually-hidden">{t('after')}: </span>
        {now}
      </ins>
    </>
  )
}
