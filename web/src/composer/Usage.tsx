import { useQuery } from '@tanstack/react-query'
import { Popover } from 'radix-ui'
import { Link } from 'wouter'
import { useShallow } from 'zustand/react/shallow'
import { api, data, inConversation } from '../api/client'
import { withoutRewound, useLog, type Log } from '../api/logs'
import type { Event } from '../api/types'
import { formatCompact, formatMoney, formatNumber } from '../i18n/format'
import { routes } from '../platform/routes'
import { Button } from '../ui/Button'
import { useElapsed } from '../ui/useElapsed'
import { t } from './strings'

function contextAfter({ type, data: payload }: Event) {
  if (type === 'compacted') return payload.after
  return type === 'reply' && payload.usage.input > 0 ? payload.usage.input + payload.usage.output : 0
}

/** How much of the model's context the conversation took at its last reply or compaction. The size may be unknown. */
function contextOf({ events }: Log) {
  const kept = withoutRewound(events)
  return {
    used: kept.map(contextAfter).findLast(Boolean) ?? 0,
    size: kept.findLast((event) => event.type === 'run_started')?.data.context_window,
  }
}

export function Usage({ conversation }: { conversation: string }) {
  const { used, size } = useLog(conversation, useShallow(contextOf))
  // The server reads the whole conversation for the total, which must not slow its opening.
  const opened = useElapsed(500)
  const { data: total } = useQuery({
    queryKey: ['usage', conversation],
    queryFn: () => data(api.GET('/api/v1/conversations/{id}/usage', inConversation(conversation))),
    enabled: opened && used > 0,
  })
  if (used === 0) return null
  const percent = size ? Math.min(100, Math.ceil((100 * used) / size)) : undefined
  const fill = percent === undefined ? t('tokens', { tokens: formatCompact(used) }) : `${percent}%`
  const summary = total?.cost === undefined ? fill : `${fill} · ${formatMoney(total.cost)}`
  return (
    <Popover.Root>
      <Popover.Trigger asChild>
        <Button variant="ghost" className="usage-button" aria-label={t('usageNamed', { summary })}>
          {percent !== undefined && (
            <svg className="ring" viewBox="0 0 16 16" aria-hidden data-tone={percent >= 80 ? 'warning' : 'accent'}>
              <circle cx={8} cy={8} r={6} />
              <circle cx={8} cy={8} r={6} pathLength={100} strokeDasharray={`${percent} 100`} />
            </svg>
          )}
          {summary}
        </Button>
      </Popover.Trigger>
      <Popover.Portal>
        <Popover.Content
          className="popover usage"
          aria-label={t('usage')}
          side="top"
          align="end"
          sideOffset={4}
          collisionPadding={8}
        >
          <dl className="facts">
            <dt>{t('context')}</dt>
            <dd>
              {size ? t('contextOf', { used: formatNumber(used), size: formatNumber(size) }) : formatNumber(used)}
            </dd>
            {total && (
              <>
                {(['input', 'cached', 'output'] as const).map((kind) => [
                  <dt key="name">{t(kind)}</dt>,
                  <dd key="count">{formatNumber(total.usage[kind])}</dd>,
                ])}
                <dt>{t('cost')}</dt>
                <dd>
                  {total.cost === undefined ? (
                    <Link href={routes.settings('providers')}>{t('setPrices')}</Link>
                  ) : (
                    formatMoney(total.cost)
                  )}
                </dd>
              </>
            )}
          </dl>
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  )
}
