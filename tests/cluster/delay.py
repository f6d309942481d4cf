"""ssh's ProxyCommand for a long link: `delay.py HOST PORT SECONDS` holds all bytes back that long, each way."""

import asyncio
import sys


async def carry(reader: asyncio.StreamReader, writer: asyncio.WriteTransport, seconds: float) -> None:
    loop = asyncio.get_running_loop()
    under_way: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue()

    async def take() -> None:
        while data := await reader.read(1 << 16):
            under_way.put_nowait((loop.time() + seconds, data))
        under_way.put_nowait((0, b""))

    taking = asyncio.create_task(take())
    while (piece := await under_way.get())[1]:
        await asyncio.sleep(piece[0] - loop.time())
        writer.write(piece[1])
    await taking


async def main(host: str, port: str, seconds: str) -> None:
    loop, from_ssh = asyncio.get_running_loop(), asyncio.StreamReader()
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(from_ssh), sys.stdin)
    to_ssh, _ = await loop.connect_write_pipe(asyncio.Protocol, sys.stdout)
    from_host, to_host = await asyncio.open_connection(host, port)
    ways = [carry(from_ssh, to_host.transport, float(seconds)), carry(from_host, to_ssh, float(seconds))]
    await asyncio.wait(map(asyncio.create_task, ways), return_when=asyncio.FIRST_COMPLETED)


asyncio.run(main(*sys.argv[1:]))
