import { useMutation } from '@tanstack/react-query'
import { Ellipsis, type LucideIcon } from 'lucide-react'
import { useCommands } from '../palette/commands'
import { Button, IconButton } from '../ui/Button'
import { ConfirmDialog } from '../ui/Dialog'
import { showDialog } from '../ui/dialogs'
import { Menu, MenuItem } from '../ui/Menu'
import { t } from './fieldStrings'

export interface Offer {
  label: string
  icon: LucideIcon
  run: () => unknown
  /** Makes it a button. The others are in the menu. */
  button?: 'primary' | 'secondary' | 'ghost'
  danger?: boolean
}

/** A page's actions, each also in the palette. */
export function Offers({ offers: possible }: { offers: (Offer | false | undefined)[] }) {
  const offers = possible.filter((offer) => !!offer)
  const listed = offers.filter(({ button }) => !button)
  const doing = useMutation({ mutationFn: async (offer: Offer) => offer.run() })
  useCommands(offers, 1)
  return (
    <>
      {offers.map(
        (offer) =>
          offer.button && (
            <Button
              key={offer.label}
              variant={offer.button}
              icon={offer.icon}
              aria-label={offer.label}
              busy={doing.isPending && doing.variables.label === offer.label}
              onClick={() => doing.mutate(offer)}
            >
              <span className="wide-only">{offer.label}</span>
            </Button>
          ),
      )}
      {listed.length > 0 && (
        <Menu trigger={<IconButton icon={Ellipsis} label={t('moreActions')} />}>
          {listed.map((offer) => (
            <MenuItem key={offer.label} icon={offer.icon} danger={offer.danger} onSelect={() => doing.mutate(offer)}>
              {offer.label}
            </MenuItem>
          ))}
        </Menu>
      )}
    </>
  )
}

/** Asks before something that cannot be taken back. */
export const confirmLoss = (
  words: { title: string; text: string; action: string },
  onConfirm: () => Promise<unknown>,
) =>
  showDialog((close) => (
    <ConfirmDialog danger title={words.title} action={words.action} onConfirm={onConfirm} onClose={close}>
      <p className="muted">{words.text}</p>
    </ConfirmDialog>
  ))
