cluster.name: chartsift
discovery.type: single-node
network.host: 0.0.0.0
bootstrap.memory_lock: true

plugins.security.allow_default_init_securityindex: true
plugins.security.nodes_dn: ["CN=opensearch"]
plugins.security.ssl.http.enabled: true
plugins.security.ssl.http.pemcert_filepath: opensearch.pem
plugins.security.ssl.http.pemkey_filepath: opensearch.key
plugins.security.ssl.http.pemtrustedcas_filepath: ca.pem
plugins.security.ssl.transport.pemcert_filepath: opensearch.pem
plugins.security.ssl.transport.pemkey_filepath: opensearch.key
plugins.security.ssl.transport.pemtrustedcas_filepath: ca.pem

# Query Insights would keep the slowest queries, with their patient ids, for a week.
search.insights.top_queries.latency.enabled: false
search.insights.top_queries.cpu.enabled: false
search.insights.top_queries.memory.enabled: false
search.insights.top_queries.exporter.type: none
