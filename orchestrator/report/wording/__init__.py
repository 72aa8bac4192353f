"""The decision layer's facts as the sentences that verdict.json, the API and every report share."""
