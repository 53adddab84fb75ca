import { useQuery } from '@tanstack/react-query'
import { ListChecks, MessageCircle, Shield, ShieldCheck, ShieldHalf, Zap } from 'lucide-react'
import { workspacesQuery } from '../api/resources'
import type { ConversationSettings, SettingsChange } from '../api/types'
import { Button } from '../ui/Button'
import { useCommands } from '../ui/commands'
import { Menu, MenuChoices } from '../ui/Menu'
import { approvalModes } from '../workspaces/approvalModes'
import { t } from './strings'

export interface SettingsProps {
  settings: ConversationSettings
  onSettings: (change: SettingsChange) => void
}

const modes = ['act', 'plan', 'answer'] as const
const icons = { act: Zap, plan: ListChecks, answer: MessageCircle, ask: Shield, edits: ShieldHalf, auto: ShieldCheck }

/** The run mode and, where there is something to approve, the approval mode. */
export function Modes({ workspace, settings, onSettings }: SettingsProps & { workspace: string }) {
  const trust = useQuery(workspacesQuery).data?.find(({ path }) => path === workspace)
  const mode = settings.mode ?? 'act'
  const approval = settings.approval ?? trust?.approval ?? 'ask'
  const approvalName = approvalModes().find(({ value }) => value === approval)?.label ?? ''
  useCommands(
    [
      ...modes.map((other) => ({
        label: t('switchMode', { name: t(other) }),
        icon: icons[other],
        slash: `mode-${other}`,
        keysOnly: other === mode,
        run: () => onSettings({ mode: other }),
      })),
      ...approvalModes().map(
        ({ value, label }) =>
          trust &&
          value !== approval && {
            label: t('approvalNamed', { name: label }),
            icon: icons[value],
            run: () => onSettings({ approval: value }),
          },
      ),
    ],
    2,
  )
  return (
    <>
      <Menu
        align="start"
        trigger={
          <Button variant="ghost" icon={icons[mode]} aria-label={t('modeNamed', { name: t(mode) })}>
            <span className="mode-name">{t(mode)}</span>
          </Button>
        }
      >
        <MenuChoices
          label={t('mode')}
          value={mode}
          options={modes.map((value) => ({ value, label: t(value), hint: t(`${value}Hint`) }))}
          onChange={(chosen) => onSettings({ mode: chosen })}
        />
      </Menu>
      {trust && mode === 'act' && (
        <Menu
          align="start"
          trigger={
            <Button variant="ghost" icon={icons[approval]} aria-label={t('approvalNamed', { name: approvalName })}>
              <span className="mode-name">{approvalName}</span>
            </Button>
          }
        >
          <MenuChoices
            label={t('approval')}
            value={approval}
            options={approvalModes()}
            onChange={(chosen) => onSettings({ approval: chosen })}
          />
        </Menu>
      )}
    </>
  )
}
