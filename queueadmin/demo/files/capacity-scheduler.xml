<?xml version="1.0"?>
<configuration>
  <!-- Whole cluster -->
  <property>
    <name>yarn.scheduler.capacity.maximum-applications</name>
    <value>10000</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.maximum-am-resource-percent</name>
    <value>0.2</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.resource-calculator</name>
    <value>org.apache.hadoop.yarn.util.resource.DominantResourceCalculator</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.queue-mappings</name>
    <value>u:nightly-etl:root.etl.nightly,g:analysts:root.analytics.adhoc,g:data-science:root.ml</value>
  </property>

  <!-- Root is closed, so that the ACLs below mean something -->
  <property>
    <name>yarn.scheduler.capacity.root.queues</name>
    <value>analytics,etl,ml,default,legacy</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.acl_submit_applications</name>
    <value> </value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.acl_administer_queue</name>
    <value> hadoop-ops</value>
  </property>

  <!-- Analytics: people wait for these answers -->
  <property>
    <name>yarn.scheduler.capacity.root.analytics.queues</name>
    <value>adhoc,bi,reports</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.analytics.capacity</name>
    <value>45</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.analytics.maximum-capacity</name>
    <value>70</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.analytics.acl_submit_applications</name>
    <value> analysts</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.analytics.adhoc.capacity</name>
    <value>30</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.analytics.adhoc.maximum-capacity</name>
    <value>50</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.analytics.adhoc.user-limit-factor</name>
    <value>2</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.analytics.adhoc.ordering-policy</name>
    <value>fair</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.analytics.bi.capacity</name>
    <value>30</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.analytics.bi.maximum-capacity</name>
    <value>60</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.analytics.bi.acl_submit_applications</name>
    <value>dashboards</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.analytics.reports.capacity</name>
    <value>40</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.analytics.reports.maximum-capacity</name>
    <value>60</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.analytics.reports.acl_submit_applications</name>
    <value>reporting</value>
  </property>

  <!-- Batch pipelines -->
  <property>
    <name>yarn.scheduler.capacity.root.etl.queues</name>
    <value>nightly,backfill,hourly</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.etl.capacity</name>
    <value>30</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.etl.maximum-capacity</name>
    <value>100</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.etl.acl_submit_applications</name>
    <value>nightly-etl data-eng</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.etl.nightly.capacity</name>
    <value>60</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.etl.nightly.user-limit-factor</name>
    <value>2</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.etl.backfill.capacity</name>
    <value>30</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.etl.backfill.maximum-capacity</name>
    <value>50</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.etl.hourly.capacity</name>
    <value>10</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.etl.hourly.user-limit-factor</name>
    <value>1</value>
  </property>

  <!-- Model training -->
  <property>
    <name>yarn.scheduler.capacity.root.ml.capacity</name>
    <value>15</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.ml.maximum-capacity</name>
    <value>40</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.ml.user-limit-factor</name>
    <value>2</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.ml.acl_submit_applications</name>
    <value> data-science</value>
  </property>

  <!-- Anyone may run small jobs here -->
  <property>
    <name>yarn.scheduler.capacity.root.default.capacity</name>
    <value>5</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.default.maximum-capacity</name>
    <value>10</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.default.acl_submit_applications</name>
    <value>*</value>
  </property>

  <!-- Old pipelines, to be retired -->
  <property>
    <name>yarn.scheduler.capacity.root.legacy.capacity</name>
    <value>5</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.legacy.maximum-capacity</name>
    <value>10</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.legacy.acl_submit_applications</name>
    <value> oldetl</value>
  </property>
</configuration>
