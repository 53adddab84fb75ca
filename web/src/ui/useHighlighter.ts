import { useQuery } from '@tanstack/react-query'

/** Returns the highlight function once it has loaded. Until then, show the code plain. */
export function useHighlighter() {
  const { data } = useQuery({
    queryKey: ['highlighter'],
    queryFn: async () => ({ highlight: (await import('./highlight')).highlight }),
    staleTime: 'static',
    gcTime: Infinity,
  })
  return data?.highlight
}
