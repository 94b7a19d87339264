"""How OpenMetadata stores usage: UsageResource, UsageRepository and CollectionDAO.UsageDAO."""

from datetime import date

from tests.support.openmetadata.schema import refusal, require

_PERIODS = {"dailyStats": 1, "weeklyStats": 7, "monthlyStats": 30}


class Usage:
    def __init__(self, entities):
        self._entities = entities
        self.rows = {}
        """The table entity_usage: the three counts, by entity id and date."""

    def answer(self, request, route):
        match request.method, route:
            case "GET", [kind, entity_id]:
                rows = self._rows_of(kind, entity_id)
                until, days = date.fromisoformat(request.query["date"]), int(request.query.get("days", 1))
                wanted = (day for day in sorted(rows, reverse=True) if 0 <= (until - day).days < min(max(days, 1), 30))
                return {"entity": self._entities.reference(entity_id), "usage": [_details(rows, day) for day in wanted]}
            case "POST" | "PUT", [kind, entity_id]:
                require(request.body.keys() == {"date", "count"} and request.body["count"] >= 0)
                day, count = date.fromisoformat(request.body["date"]), request.body["count"]
                add_count(self._rows_of(kind, entity_id), day, count, replaces=request.method == "POST")
                return {"eventType": "entityUpdated", "entityId": entity_id}
        raise refusal(405, "Not allowed")

    def summary(self, entity):
        """getLatestUsage, which is the entity's `usageSummary`: the counts of its latest day, however long ago."""
        rows = self.rows.get(entity["id"])
        return tuple(rows[max(rows)].values()) if rows else (0, 0, 0)

    def _rows_of(self, kind, entity_id):
        return self.rows.setdefault(self._entities.by_id(entity_id, kind)["id"], {})


def add_count(rows, day, count, replaces):
    """insertOrReplaceCount and insertOrUpdateCount. Neither touches another day's sums."""
    if day in rows:
        change = count - rows[day]["dailyStats"] * replaces
        rows[day] = {period: stored + change for period, stored in rows[day].items()}
        return
    # The sums have no upper bound, so they take in later days too.
    rows[day] = {
        period: count + sum(row["dailyStats"] for other, row in rows.items() if days > 1 and (day - other).days < days)
        for period, days in _PERIODS.items()
    }


def _details(rows, day):
    stats = {period: {"count": count, "percentileRank": 0.0} for period, count in rows[day].items()}
    return stats | {"date": day.isoformat()}
