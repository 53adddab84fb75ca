import './skills.css'
import { useQuery, type UseQueryResult } from '@tanstack/react-query'
import { ChevronRight, Plug, type LucideIcon } from 'lucide-react'
import { Link } from 'wouter'
import { serverCommandsQuery } from '../composer/slash'
import { isUsable, serversQuery } from '../connections/queries'
import {
  agentsQuery,
  instructionsQuery,
  memoryQuery,
  problemsQuery,
  runnablesQuery,
  skillsQuery,
} from '../extensions/queries'
import { errorText } from '../i18n/errors'
import { routes } from '../platform/routes'
import { Dialog } from '../ui/Dialog'
import { showDialog } from '../ui/dialogs'
import { Card } from '../ui/Section'
import { Badge } from '../ui/States'
import { kindIcons, type Kind } from './kinds'
import { t as noticeText } from './noticeStrings'
import { t } from './strings'

export const openActiveExtensions = (workspace: string) =>
  showDialog((close) => <ActiveExtensions workspace={workspace} onClose={close} />)

/** The names that a query's data holds, or why there are none to show. */
function summary<Data>({ data, error }: UseQueryResult<Data>, names: (data: Data) => (string | false | undefined)[]) {
  if (data === undefined) return error ? errorText(error) : '…'
  return names(data).filter(Boolean).join(', ') || t('none')
}

/** A line for each kind of extension that the next run would get, which leads to its page. */
function ActiveExtensions({ workspace, onClose }: { workspace: string; onClose: () => void }) {
  const runnables = useQuery(runnablesQuery(workspace))
  const lines: Partial<Record<Kind, string>> = {
    instructions: summary(useQuery(instructionsQuery(workspace)), (files) => files.map(({ path }) => path)),
    memory: summary(useQuery(memoryQuery), ({ text }) => {
      const count = text.split('\n').filter((line) => line.trim()).length
      return [count > 0 && t('lines', { count })]
    }),
    skills: summary(useQuery(skillsQuery(workspace)), (skills) =>
      skills.map(({ name, disabled }) => !disabled && name),
    ),
    commands: summary(useQuery(serverCommandsQuery(workspace)), (commands) =>
      commands.map(({ name, kind }) => kind === 'prompt' && `/${name}`),
    ),
    agents: summary(useQuery(agentsQuery(workspace)), (agents) => agents.map(({ name }) => name)),
    hooks: summary(runnables, (all) =>
      all.map(({ kind, standing, name }) => kind === 'hook' && standing === 'trusted' && name),
    ),
  }
  const servers = summary(useQuery(serversQuery(workspace)), (all) => all.filter(isUsable).map(({ name }) => name))
  const broken = useQuery(problemsQuery(workspace)).data?.filter(({ minor }) => !minor) ?? []
  const waiting = (wanted: string) =>
    runnables.data?.filter(({ kind, standing }) => kind === wanted && standing === 'new').length
  const line = (kind: Kind, text: string) => (
    <Line
      key={kind}
      icon={kindIcons[kind]}
      label={t(kind)}
      text={text}
      waiting={kind === 'hooks' ? waiting('hook') : 0}
      href={routes.skills(kind === 'skills' ? undefined : kind, workspace)}
      onFollow={onClose}
    />
  )
  return (
    <Dialog wide title={noticeText('activeExtensions')} onClose={onClose}>
      <p className="muted">{t('activeExtensionsLead')}</p>
      <Card>
        {Object.entries(lines).map(([kind, text]) => line(kind as Kind, text))}
        <Line
          icon={Plug}
          label={t('servers')}
          text={servers}
          waiting={waiting('server')}
          href={routes.connections(workspace)}
          onFollow={onClose}
        />
        {broken.length > 0 && line('problems', broken.map(({ path }) => path).join(', '))}
      </Card>
    </Dialog>
  )
}

interface LineProps {
  icon: LucideIcon
  label: string
  text: string
  waiting?: number
  href: string
  onFollow: () => void
}

function Line({ icon: Icon, label, text, waiting, href, onFollow }: LineProps) {
  return (
    <li>
      <Link className="active-extension row" href={href} onClick={onFollow}>
        <Icon />
        <span className="active-extension-kind">{label}</span>
        <span className="grow muted extension-summary">{text}</span>
        {Boolean(waiting) && <Badge tone="warning">{t('waiting', { count: waiting ?? 0 })}</Badge>}
        <ChevronRight />
      </Link>
    </li>
  )
}
