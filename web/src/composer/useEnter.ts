import { useRef, type CompositionEvent, type KeyboardEvent } from 'react'

const echoWindow = 100

/**
 * Tells an Enter that is meant for the app from one that belongs to an input method.
 *
 * Chromium and Firefox report an Enter during composition and, for Hangul, a plain one once the syllable is in.
 * Safari ends the composition first and then reports one Enter with the code 229. After Hangul, which has no
 * candidates to confirm, that one is meant for the app; after Japanese or Chinese it only confirms a candidate.
 */
export function useEnter() {
  const last = useRef({ hangul: false, taken: -Infinity })
  return {
    onCompositionEnd(event: CompositionEvent) {
      last.current.hangul = /\p{Script=Hangul}$/u.test(event.data)
    },
    /** "echo" is a second report of an Enter that was acted on already. */
    classify({ key, keyCode, timeStamp, nativeEvent }: KeyboardEvent): 'enter' | 'echo' | undefined {
      if (key !== 'Enter' || nativeEvent.isComposing) return undefined
      if (keyCode !== 229) return timeStamp - last.current.taken < echoWindow ? 'echo' : 'enter'
      if (!last.current.hangul) return undefined
      last.current = { hangul: false, taken: timeStamp }
      return 'enter'
    },
  }
}
