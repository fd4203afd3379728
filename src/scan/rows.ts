/** The items of a stream of arrays, one by one. An async generator would take three times as long over each. */
export function flatten<Item>(
  arrays: AsyncGenerator<Item[]>,
  signal: AbortSignal | undefined,
): AsyncIterableIterator<Item> {
  let items: Item[] = []
  let next = 0
  let refill: Promise<boolean> | undefined
  const take = async (): Promise<boolean> => {
    try {
      const result = await arrays.next()
      items = result.done ? [] : result.value
      next = 0
      return !result.done
    } finally {
      refill = undefined
    }
  }
  const iterator: AsyncIterableIterator<Item> = {
    next() {
      if (next < items.length && !signal?.aborted) return Promise.resolve({ done: false, value: items[next++] })
      refill ??= take()
      return refill.then(hasMore => (hasMore ? iterator.next() : { done: true, value: undefined }))
    },
    async return() {
      await arrays.return(undefined)
      items = []
      return { done: true, value: undefined }
    },
    [Symbol.asyncIterator]: () => iterator,
  }
  return iterator
}
