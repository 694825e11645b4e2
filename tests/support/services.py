"""A JSON service whose list can be paged in every usual way."""

from tests.support.web import Reply, Web

STYLES = {
    "page": {"url": "/list?page={page}"},
    "offset": {"url": "/list?offset={offset}&limit={limit}"},
    "position": {"url": "/list?position={position}"},
    "token": {"url": "/list?token={token}&q=maps", "next": "token"},
    "link": {"url": "/list", "next": "links.next"},
    "header": {"url": "/list", "next": "header Link"},
}


class Service:
    """`faults` maps a page's offset to a reply, or to a function that may return one."""

    def __init__(self, count, page=10, latency=0.0):
        self.records = [{"id": number, "title": f"Map {number}"} for number in range(count)]
        self.page, self.faults, self.past_end = page, {}, None
        self.web = Web({"/list": self}, latency=latency)

    def keys(self, style, **more):
        url = self.web.url + STYLES[style]["url"]
        return {"type": "json", "records": "results", **STYLES[style], "url": url, **more}

    def titles(self):
        return {str(record["id"]): record["title"] for record in self.records}

    def __call__(self, request):
        query, total = request.query, len(self.records)
        start = (int(query.get("page", 1)) - 1) * self.page + int(query.get("position", 1)) - 1
        start += int(query.get("offset", 0)) + int(query.get("token", "+/0").removeprefix("+/"))
        fault = self.faults.get(start)
        if reply := fault(request) if callable(fault) else fault:
            return reply
        return self.past_end if self.past_end and start >= total else self.page_at(start)

    def page_at(self, start):
        total, end = len(self.records), start + self.page
        body = {"of": total, "pages": -(-total // self.page), "results": self.records[start:end]}
        if end >= total:
            return Reply(body)
        link = f"/list?offset={end}"
        return Reply(
            body | {"token": f"+/{end}", "links": {"next": link}}, 200, {"Link": f'<{link}>; rel="next"'}
        )
