import './approvals.css'
import type { ReactNode } from 'react'
import type { FileChange, NoKindLeft, Schemas } from '../api/types'
import { FileDiff } from '../diff/FileDiff'
import { formatDuration } from '../i18n/format'
import { say } from '../i18n/messages'
import { ExactText } from '../ui/ExactText'
import { Badge, Callout } from '../ui/States'
import { Post } from './Post'
import { joinArgv } from './quote'
import { Schedule } from './Schedule'
import { t } from './strings'

/** All that an action would do, uncut. It is drawn from the effects alone, never from the model's description. */
export function Effects({ effects }: { effects: Schemas['Effects'] }) {
  const warnings = (effects.warnings_msg ?? effects.warnings)?.map((warning) => say(warning))
  const { sensitive_reads, command, commit, send, host_access, browser, ...others } = effects
  const { post, remote, memory, schedule, files, unprotected, ...rest } = others
  rest satisfies NoKindLeft<typeof rest>
  return (
    <>
      {warnings?.map((warning) => (
        <Callout key={warning} tone="warning">
          <ExactText text={warning} />
        </Callout>
      ))}
      {unprotected && <Unprotected places={unprotected} />}
      {sensitive_reads && (
        <dl className="facts">
          <Fact label={t('reads')} values={sensitive_reads} />
        </dl>
      )}
      {command && <Command command={command} />}
      {commit && <Commit commit={commit} />}
      {send && (
        <dl className="facts">
          <Fact label={t('host')} values={[send.host]} />
          <Fact label={t('url')} values={[send.url]} />
          <Fact label={t('content')} values={[send.content]} />
        </dl>
      )}
      {host_access && <HostAccess access={host_access} />}
      {browser && (
        <dl className="facts">
          <Fact label={t('inBrowser')} values={[browser.url]} />
          <Fact label={t('browserInput')} values={[browser.input]} />
        </dl>
      )}
      {post && <Post post={post} />}
      {schedule && <Schedule schedule={schedule} />}
      {remote && <Remote remote={remote} />}
      <Diffs files={memory ? [memory.file] : files} />
    </>
  )
}

function HostAccess({ access }: { access: Schemas['HostAccess'] }) {
  return (
    <>
      <pre className="verbatim command-line">
        <ExactText text={access.command} />
      </pre>
      <dl className="facts">
        <Fact label={t('host')} values={[access.host]} />
        <Fact label={t('registries')} values={[access.registries?.join(', ')]} />
      </dl>
      {!access.registries && <p className="muted small">{t('hostHint')}</p>}
    </>
  )
}

function Unprotected({ places }: { places: Schemas['Unprotected'][] }) {
  const named = places.map(({ path, why, why_msg }) => `${path} (${say(why_msg ?? why)})`)
  return (
    <Callout tone="warning">
      <ExactText text={t('unprotected', { places: named.join(', ') })} />
    </Callout>
  )
}

export const Diffs = ({ files }: { files?: FileChange[] }) =>
  files?.map((file) => <FileDiff key={file.path} file={file} />)

/** A label and its values, each on a line of its own; nothing if there are none. */
export function Fact({
  label,
  values = [],
  children,
}: {
  label: string
  values?: (string | undefined)[]
  children?: ReactNode
}) {
  const present = [...new Set(values)].filter((value) => value !== undefined)
  if (present.length === 0) return null
  return (
    <>
      <dt>{label}</dt>
      <dd className="fact-values mono">
        {present.map((value) => (
          <div key={value}>
            <ExactText text={value} /> {children}
          </div>
        ))}
      </dd>
    </>
  )
}

export const SandboxBadge = ({ level }: { level: Schemas['Command']['sandbox'] }) => (
  <Badge tone={({ full: 'success', reduced: 'warning', off: 'danger' } as const)[level]}>{t(`sandbox_${level}`)}</Badge>
)

/** What is typed, above the command that receives it. */
function Input({ input }: { input: Schemas['Input'] }) {
  return (
    <>
      <dl className="facts">
        <Fact label={t('earlierInput')} values={[input.earlier]} />
        <Fact label={t('stdin')} values={[input.text?.replaceAll('\n', '⏎\n').trimEnd()]} />
        <Fact label={t('keys')} values={[input.keys?.join(' ')]} />
      </dl>
      <p className="muted small">{t('receiver')}</p>
    </>
  )
}

function Command({ command }: { command: Schemas['Command'] }) {
  const level = command.unsandboxed ? 'off' : command.sandbox
  const programs = command.programs?.map(({ executable }) =>
    executable.replace(/^builtin:(.*)/, (_, name: string) => `${name} (${t('builtin')})`),
  )
  return (
    <>
      {command.input && <Input input={command.input} />}
      <pre className="verbatim command-line">
        <ExactText text={command.script ?? joinArgv(command.argv ?? [])} />
      </pre>
      <p className="badges">
        <SandboxBadge level={level} />
        {command.network ? (
          <Badge tone="warning">{t('network')}</Badge>
        ) : (
          level === 'full' && <Badge>{t(command.background ? 'noNetwork' : 'approvedHosts')}</Badge>
        )}
        {command.read_only && <Badge>{t('readOnlyCommand')}</Badge>}
        {command.background && <Badge>{t(command.terminal ? 'inTerminal' : 'background')}</Badge>}
        {!!command.timeout_s && (
          <Badge>
            {t('timeout')} {formatDuration(command.timeout_s * 1000)}
          </Badge>
        )}
      </p>
      <dl className="facts small">
        <Fact label={t('program')} values={programs} />
        <Fact label={t('folder')} values={[`./${command.dir ?? ''}`]} />
        <Fact label={t('env')} values={command.env} />
        <Fact label={t('stdin')} values={[command.stdin]} />
        <Fact label={t('dynamic')} values={[say(command.dynamic_msg ?? command.dynamic) || undefined]} />
      </dl>
    </>
  )
}

function Remote({ remote }: { remote: Schemas['Remote'] }) {
  return (
    <>
      <dl className="facts">
        <Fact label={t('server')} values={[remote.server]} />
        <Fact label={t('tool')} values={[remote.tool]} />
      </dl>
      <pre className="verbatim arguments">
        <ExactText text={remote.arguments} />
      </pre>
      <p className="muted small">{t('remoteHint')}</p>
    </>
  )
}

function Commit({ commit }: { commit: Schemas['Commit'] }) {
  return (
    <>
      <pre className="verbatim">
        <ExactText text={commit.message} />
      </pre>
      <dl className="facts small">
        <Fact label={t('branch')} values={[commit.branch]}>
          {commit.new_branch && <Badge tone="accent">{t('newBranch')}</Badge>}
          {commit.signed && <Badge tone="accent">{t('signed')}</Badge>}
        </Fact>
        <Fact label={t('amends')} values={commit.amends ? [commit.amends.slice(0, 10)] : undefined} />
        <Fact label={t('hooks')} values={commit.hooks}>
          <SandboxBadge level={commit.sandbox} />
        </Fact>
      </dl>
      <Diffs files={commit.files} />
    </>
  )
}
