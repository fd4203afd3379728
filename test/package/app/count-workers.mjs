// With `node --import`, prints at the end how many workers gave results.
const busy = new Set()
process.on('worker', worker => worker.on('message', ({ kind }) => kind === 'ready' || busy.add(worker)))
process.on('exit', () => console.log('workers', busy.size))
