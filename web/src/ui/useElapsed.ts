import { useEffect, useState } from 'react'

/** Turns true so many milliseconds after the component has appeared. */
export function useElapsed(delay: number) {
  const [elapsed, setElapsed] = useState(false)
  useEffect(() => {
    const timer = setTimeout(() => setElapsed(true), delay)
    return () => clearTimeout(timer)
  }, [delay])
  return elapsed
}
