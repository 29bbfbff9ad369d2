"""The store on Elasticsearch or OpenSearch, where any number of servers can share it."""
