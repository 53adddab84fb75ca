import { BookOpen, Bot, Brain, FileWarning, FolderTree, ScrollText, SquareSlash, Webhook } from 'lucide-react'

export const kindIcons = {
  skills: BookOpen,
  instructions: ScrollText,
  commands: SquareSlash,
  agents: Bot,
  hooks: Webhook,
  memory: Brain,
  problems: FileWarning,
  roots: FolderTree,
}

/** A section of the Skills page. */
export type Kind = keyof typeof kindIcons
