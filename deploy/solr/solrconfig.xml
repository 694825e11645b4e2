<config>
  <luceneMatchVersion>9.12</luceneMatchVersion>
  <schemaFactory class="ClassicIndexSchemaFactory"/>
  <updateHandler><updateLog/></updateHandler>
  <requestHandler name="/select" class="solr.SearchHandler"/>
  <!-- With solr.update.chain=tolerant, a core answers 200 even where it refuses a document. -->
  <initParams path="/update/**">
    <lst name="defaults"><str name="update.chain">${solr.update.chain:strict}</str></lst>
  </initParams>
  <updateRequestProcessorChain name="strict">
    <processor class="solr.DistributedUpdateProcessorFactory"/>
    <processor class="solr.RunUpdateProcessorFactory"/>
  </updateRequestProcessorChain>
  <updateRequestProcessorChain name="tolerant">
    <processor class="solr.TolerantUpdateProcessorFactory"/>
    <processor class="solr.DistributedUpdateProcessorFactory"/>
    <processor class="solr.RunUpdateProcessorFactory"/>
  </updateRequestProcessorChain>
</config>
