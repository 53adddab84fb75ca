import './post.css'
import { CalendarDays, CircleDot, FileText, Mail, MessageSquare, Wallet, type LucideIcon } from 'lucide-react'
import { Fragment, type ReactNode } from 'react'
import { ExactText } from '../ui/ExactText'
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
  const { place, badge, amount, rest, unnamed } = arrange(post)
  // Above the amount, the payer's address could be taken for the recipient's.
  if (kind === 'payment') rest.push({ label: 'From', value: account })
  const Icon = postIcons[kind]
  const heading = title && (
    <p className="post-title">
      <ExactText text={title} />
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
            <ExactText text={unnamed.join(', ')} />
          </dd>
        </>
      )}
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
        {place && kind !== 'issue' && <Badge>{detailLabel(place.label, kind)}</Badge>}
        {badge && (
          <Badge tone={/^(public|mainnet)/i.test(badge.value) ? 'warning' : 'neutral'}>
            <span className="visually-hidden">{detailLabel(badge.label, kind)}: </span>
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
            <span className="visually-hidden">{detailLabel(amount.label, kind)}: </span>
            <Value detail={amount} />
          </p>
        )}
        {kind !== 'mail' && heading}
        {details}
        {kind === 'mail' && heading}
        {kind === 'message' ? <AuthoredText account={account}>{text}</AuthoredText> : text}
      </div>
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

function Value({ detail: { label, value, was } }: { detail: Detail }) {
  const now = value ? <ExactText text={detailValue(label, value)} /> : <span className="muted">{t('nothing')}</span>
  if (!was) return now
  return (
    <>
      <del>
        <span className="visually-hidden">{t('before')}: </span>
        <ExactText text={detailValue(label, was)} />
      </del>
      <ins>
        <span className="visually-hidden">{t('after')}: </span>
        {now}
      </ins>
    </>
  )
}
