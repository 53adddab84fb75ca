import { useInfiniteQuery } from '@tanstack/react-query'
import { MessageSquare, RefreshCw } from 'lucide-react'
import { Link } from 'wouter'
import { api, data, paged } from '../api/client'
import type { Schemas } from '../api/types'
import { currentLanguage } from '../i18n'
import { routes } from '../platform/routes'
import { Button, Tip } from '../ui/Button'
import { ExactText } from '../ui/ExactText'
import { PagedList } from '../ui/PagedList'
import { EmptyCard, Section } from '../ui/Section'
import { Badge, type Tone } from '../ui/States'
import { t } from './strings'

type Entry = Schemas['AuditEntry']

const tones: Partial<Record<Entry['kind'], Tone>> = {
  allowed: 'success',
  denied: 'danger',
  damaged: 'warning',
  undo: 'accent',
  redo: 'accent',
}

const dayOf = (entry: Entry) => new Date(entry.time).toLocaleDateString(currentLanguage(), { dateStyle: 'full' })

export function Audit() {
  const entries = useInfiniteQuery({
    queryKey: ['audit'],
    queryFn: ({ pageParam: cursor }) => data(api.GET('/api/v1/audit', { params: { query: { cursor, limit: 50 } } })),
    gcTime: 0,
    ...paged,
  })
  const days = entries.data?.pages.flatMap((page) => page.items.map(dayOf)) ?? []
  const again = (
    <Button icon={RefreshCw} busy={entries.isRefetching} onClick={() => void entries.refetch()}>
      {t('refresh')}
    </Button>
  )
  return (
    <Section title={t('audit')} hint={t('auditHint')} action={again}>
      <PagedList query={entries} className="settings-card" empty={<EmptyCard>{t('noAudit')}</EmptyCard>}>
        {(entry, index) => (
          <li key={index}>
            {days[index] !== days[index - 1] && <h3 className="audit-day">{days[index]}</h3>}
            <AuditLine entry={entry} />
          </li>
        )}
      </PagedList>
    </Section>
  )
}

function AuditLine({ entry: { time, kind, what, conversation, seq } }: { entry: Entry }) {
  return (
    <div className="audit-line">
      <time dateTime={time}>
        {new Date(time).toLocaleTimeString(currentLanguage(), {
          hour: '2-digit',
          minute: '2-digit',
          second: '2-digit',
          hourCycle: 'h23',
        })}
      </time>
      <span>
        <Badge tone={tones[kind]}>{t(`kind.${kind}`)}</Badge>
      </span>
      <code lang="en">
        <ExactText text={what} />
      </code>
      {conversation && (
        <Tip text={t('openConversation')}>
          <Link
            className="button ghost icon small"
            href={routes.conversation(conversation, seq)}
            aria-label={t('openConversation')}
          >
            <MessageSquare />
          </Link>
        </Tip>
      )}
    </div>
  )
}
