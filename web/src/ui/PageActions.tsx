import { useMutation } from '@tanstack/react-query'
import { Ellipsis, type LucideIcon } from 'lucide-react'
import { Button, IconButton } from './Button'
import { useCommands } from './commands'
import { Menu, MenuItem } from './Menu'
import { t } from './strings'

export interface PageAction {
  label: string
  icon: LucideIcon
  run: () => unknown
  /** Makes it a button. The others are in the menu. */
  button?: 'primary' | 'secondary' | 'ghost'
  danger?: boolean
}

/** A page's actions, each also in the palette. */
export function PageActions({ actions: possible }: { actions: (PageAction | false | undefined)[] }) {
  const actions = possible.filter((action) => !!action)
  const listed = actions.filter(({ button }) => !button)
  const doing = useMutation({ mutationFn: async (action: PageAction) => action.run() })
  useCommands(actions, 1)
  return (
    <>
      {actions.map(
        (action) =>
          action.button && (
            <Button
              key={action.label}
              variant={action.button}
              icon={action.icon}
              aria-label={action.label}
              busy={doing.isPending && doing.variables.label === action.label}
              onClick={() => doing.mutate(action)}
            >
              <span className="wide-only">{action.label}</span>
            </Button>
          ),
      )}
      {listed.length > 0 && (
        <Menu trigger={<IconButton icon={Ellipsis} label={t('moreActions')} />}>
          {listed.map((action) => (
            <MenuItem
              key={action.label}
              icon={action.icon}
              danger={action.danger}
              onSelect={() => doing.mutate(action)}
            >
              {action.label}
            </MenuItem>
          ))}
        </Menu>
      )}
    </>
  )
}
