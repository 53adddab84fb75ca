// One list of commands serves the palette, the composer's slash menu and the keyboard.
import type { LucideIcon } from 'lucide-react'
import { useEffect, useId } from 'react'
import { create } from 'zustand'
import { isComposing, matches } from './keys'
import { toastError } from './toast'

export interface Command {
  label: string
  icon: LucideIcon
  /** It is given whatever was typed after its slash name. */
  run: (words?: string) => unknown
  chord?: string
  /** Its name after a slash in the composer. */
  slash?: string
  /** What may follow that name. Without a hint, it takes nothing. */
  hint?: string
  /** Left out of the palette. */
  keysOnly?: boolean
}

type Registry = Record<string, { commands: Command[]; rank: number }>

const useRegistry = create<Registry>(() => ({}))

/** Offers commands for as long as the component is mounted. Those of a higher rank are listed first. */
export function useCommands(commands: (Command | false | undefined)[], rank = 0) {
  const id = useId()
  useEffect(() => useRegistry.setState({ [id]: { commands: commands.filter((command) => !!command), rank } }))
  useEffect(() => () => useRegistry.setState(({ [id]: _gone, ...others }) => others, true), [id])
}

const ranked = (registry: Registry) =>
  Object.values(registry)
    .sort((a, b) => b.rank - a.rank)
    .flatMap(({ commands }) => commands)

export const listCommands = () => ranked(useRegistry.getState())

/** Follows the commands as they come and go. Its component must offer none, or it would redraw for ever. */
export const useCommandList = () => ranked(useRegistry())

export async function runCommand(command: Pick<Command, 'run'>, words?: string) {
  try {
    await command.run(words)
  } catch (error) {
    toastError(error)
  }
}

export function useShortcuts() {
  useEffect(() => {
    const onKeyDown = (event: KeyboardEvent) => {
      if (event.defaultPrevented || isComposing(event) || document.querySelector('.dialog')) return
      const command = listCommands().find(({ chord }) => chord && matches(event, chord))
      if (!command) return
      event.preventDefault()
      void runCommand(command)
    }
    addEventListener('keydown', onKeyDown)
    return () => removeEventListener('keydown', onKeyDown)
  }, [])
}

/** Says whether a text holds every word of a query. */
export function hasWords(text: string, query: string) {
  const plain = text.normalize().toLowerCase()
  return query
    .normalize()
    .toLowerCase()
    .split(/\s+/)
    .every((word) => plain.includes(word))
}
