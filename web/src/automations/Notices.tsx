import { useQuery } from '@tanstack/react-query'
import { CheckCheck } from 'lucide-react'
import { useState } from 'react'
import { Link } from 'wouter'
import { api } from '../api/client'
import type { Schemas } from '../api/types'
import { applyChange, useChange } from '../api/useChange'
import { say } from '../i18n/messages'
import { routes } from '../platform/routes'
import { Button } from '../ui/Button'
import { ConfirmDialog } from '../ui/Dialog'
import { showDialog } from '../ui/dialogs'
import { TextField } from '../ui/Field'
import { TimeAgo, Subsection, Scroller } from '../ui/Frame'
import { Card, Loaded, QueryCard, Setting } from '../ui/Section'
import { ErrorNote } from '../ui/States'
import { Switch } from '../ui/Switch'
import { toast } from '../ui/toast'
import { withVault } from '../vault/withVault'
import { noticesQuery } from './inboxQuery'
import { t } from './noticeStrings'
import { channelsQuery } from './queries'

export function Notices() {
  const notices = useQuery(noticesQuery)
  const newest = notices.data?.find(({ read }) => !read)
  const markRead = useChange(
    (through: number) => api.POST('/api/v1/notices/read', { body: { through } }),
    ['automations'],
  )
  const action = newest && (
    <Button small icon={CheckCheck} busy={markRead.isPending} onClick={() => markRead.mutate(newest.id)}>
      {t('markRead')}
    </Button>
  )
  return (
    <Scroller label={t('notices')}>
      <div className="narrow">
        <Loaded query={useQuery(channelsQuery)}>{(channels) => <Channels channels={channels} />}</Loaded>
        <Subsection title={t('recent')} aside={action}>
          <QueryCard query={notices} empty={t('none')}>
            {(notice) => <Notice key={notice.id} notice={notice} />}
          </QueryCard>
        </Subsection>
      </div>
    </Scroller>
  )
}

function Notice({ notice }: { notice: Schemas['AutomationNotice'] }) {
  const { kind, name, automation, time, read } = notice
  const problem = say(notice.problem_msg ?? notice.problem)
  return (
    <li>
      <Link className="list-row" href={routes.automation(automation)}>
        {read ? (
          <span className="notice-dot" />
        ) : (
          <span className="notice-dot unread" role="img" aria-label={t('unread')} />
        )}
        <div className="grow prose">
          <span className="list-title">{kind === 'reminder' ? notice.text : name}</span>{' '}
          <span className="muted">{t(`kind_${kind}`)}</span>
          {problem && <p className="caution small">{t('undelivered', { problem })}</p>}
        </div>
        <span className="list-figure">
          <TimeAgo time={time} />
        </span>
      </Link>
    </li>
  )
}

const choose = (body: Schemas['NoticeChoice']) => withVault(() => api.PATCH('/api/v1/notices/channels', { body }))

function Channels({ channels: { desktop, webhook_host: host } }: { channels: Schemas['NoticeChannels'] }) {
  const change = useChange(choose, ['automations'])
  const test = useChange(() => withVault(() => api.POST('/api/v1/notices/test')).then(() => toast(t('testSent'))), [], {
    inline: true,
  })
  const action = (
    <Button small disabled={!desktop && !host} busy={test.isPending} onClick={() => test.mutate()}>
      {t('sendTest')}
    </Button>
  )
  return (
    <Subsection title={t('channels')} aside={action}>
      <ErrorNote error={test.error} />
      <Card>
        <Setting label={t('desktop')} hint={t('desktopHint')}>
          <Switch label={t('desktop')} on={desktop} onChange={(on) => change.mutate({ desktop: on })} />
        </Setting>
        <Setting label={t('webhook')} hint={host ?? t('webhookHint')}>
          {host && (
            <Button small variant="ghost" onClick={() => change.mutate({ webhook_url: '' })}>
              {t('remove')}
            </Button>
          )}
          <Button small onClick={() => showDialog((close) => <AddressDialog onClose={close} />)}>
            {t(host ? 'change' : 'setUp')}
          </Button>
        </Setting>
      </Card>
    </Subsection>
  )
}

function AddressDialog({ onClose }: { onClose: () => void }) {
  const [url, setUrl] = useState('')
  return (
    <ConfirmDialog
      title={t('webhook')}
      action={t('save')}
      disabled={!url.trim()}
      onConfirm={() => applyChange(choose({ webhook_url: url.trim() }), 'automations')}
      onClose={onClose}
    >
      <TextField
        autoFocus
        className="mono"
        inputMode="url"
        label={t('url')}
        hint={t('urlHint')}
        value={url}
        onChange={(event) => setUrl(event.target.value)}
      />
    </ConfirmDialog>
  )
}
